// The flags that create and run a pier.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "common/command.hpp"
#include "common/protocol.hpp"
#include "king/ames/ames.hpp"
#include "king/boot.hpp"
#include "king/http/server.hpp"
#include "king/tools/metrics.hpp"
#include "king/tools/profile_driver.hpp"
#include "king/tools/trace.hpp"

namespace fief {

struct RunOptions {
  // Throws Error if the flags do not fit together.
  explicit RunOptions(Arguments& arguments);

  std::string pier;
  bool creates = false;
  std::string fake_ship = "zod";
  BootOptions boot;
  std::string serf_executable;  // Empty for the one beside the king.
  uint64_t loom_bits = SerfArguments().loom_bits;
  std::chrono::milliseconds snapshot_interval{};
  std::optional<std::chrono::milliseconds> hibernation_delay;
  std::optional<uint64_t> log_budget;
  bool keeps_history = false;
  std::string injected_file;
  bool has_no_tty = false;
  bool is_daemon = false;
  bool exits_when_live = false;
  bool is_verbose = false;
  bool is_quiet = false;
  bool has_no_socket = false;
  bool wants_version = false;
  HttpOptions http;
  AmesOptions ames;
  MetricsOptions metrics;
  ProfileOptions profile;
  TraceOptions trace;
};

}  // namespace fief
