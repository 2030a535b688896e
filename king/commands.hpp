// What the command line asks for. Each returns an exit status, or throws Error.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/protocol.hpp"

namespace fief {

struct RunOptions {
  std::string pier;
  bool creates = false;
  std::string fake_ship = "zod";
  std::string pill;             // Empty for the starter pill.
  std::string serf_executable;  // Empty for the one beside the king.
  uint64_t loom_bits = SerfArguments().loom_bits;
  double snapshot_minutes = 2;
  bool has_no_tty = false;
  bool is_daemon = false;
  bool exits_when_live = false;
  bool is_verbose = false;
  bool is_quiet = false;
  bool has_no_socket = false;
};

int run_pier(const RunOptions& options);
int send_request(const std::string& pier, const std::string& request);
// Replaces this process with the serf. `arguments` are main's.
[[noreturn]] void hand_over_to_serf(char** arguments);

}  // namespace fief
