// Makes a pill from Arvo's source. docs/kernels.md describes the results.
#pragma once

#include <string>
#include <vector>

namespace fief {

struct PillRecipe {
  std::string arvo;
  std::string output;
  std::string older_pill;          // If empty, the ivory pill in the cache folder.
  std::vector<std::string> desks;  // Each is FOLDER or NAME=FOLDER.
  bool is_ivory = false;
  bool has_cache = false;
};

// Reports its steps on standard error.
void make_pill(const PillRecipe& recipe);

}  // namespace fief
