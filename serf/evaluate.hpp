// The commands that compute one value with no pier. Each gives its exit status.
#pragma once

#include <filesystem>

namespace fief {

// Runs [subject formula], from a jam if `jam_file` is not empty and else from standard input.
int run_nock(const std::filesystem::path& jam_file);

struct EvalOptions {
  std::filesystem::path ivory;  // If empty, the pill in the cache folder.
  bool jam = false;
  bool cue = false;
  bool newt = false;
  bool print_goof = false;
};

int run_eval(const EvalOptions& options);

}  // namespace fief
