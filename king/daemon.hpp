// Running in the background: as -d asks, or under a service manager.
#pragma once

#include <filesystem>
#include <string_view>

#include "common/file.hpp"

namespace fief {

class Daemon {
 public:
  // Forks, and returns only in the child. The parent exits with 0 at `detach`, or with the child's
  // status if that ends first. Until then Ctrl-C still reaches the child.
  Daemon();

  // From here on, output that went to a terminal or a pipe goes to a file in the pier.
  void detach(const std::filesystem::path& pier);

 private:
  File to_parent_;
};

// Sends lines such as "READY=1" to systemd, if it started this process and asked for them.
void notify_service_manager(std::string_view state);

}  // namespace fief
