#include "king/process_usage.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace fief {

// proc(5) has the fields.
std::optional<uint64_t> resting_ticks(pid_t group) {
  uint64_t total = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string line;
    if (!std::getline(std::ifstream(entry.path() / "stat"), line)) continue;
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    char state = 0;
    std::string skipped;
    pid_t its_group = 0;
    if (!(fields >> state >> skipped >> its_group) || its_group != group) continue;
    if (state == 'R' || state == 'D') return std::nullopt;
    for (int field = 6; field < 14; ++field) fields >> skipped;
    uint64_t user_ticks = 0;
    uint64_t system_ticks = 0;
    fields >> user_ticks >> system_ticks;
    total += user_ticks + system_ticks;
  }
  return total;
}

uint64_t private_bytes(pid_t process) {
  uint64_t mapped = 0;
  uint64_t resident = 0;
  uint64_t backed = 0;
  std::ifstream("/proc/" + std::to_string(process) + "/statm") >> mapped >> resident >> backed;
  return (resident - backed) * sysconf(_SC_PAGESIZE);
}

}  // namespace fief
