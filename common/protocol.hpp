// What the king and the serf both know of protocol 1, which is Vere 3.5's. docs/serf.md lists the
// messages.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace fief {

inline constexpr uint64_t protocol_version = 1;

// Bits of the FLAGS argument.
namespace serf_flag {
inline constexpr uint64_t verbose = 16;
inline constexpr uint64_t dry_run = 32;  // Never write to the loom.
inline constexpr uint64_t quiet = 64;    // Send no %slog.
inline constexpr uint64_t no_battery_hashing = 128;
// Fief's own. A %save or %cram that the disk refuses gets a %bail, and the serf goes on.
inline constexpr uint64_t may_refuse_saves = 1 << 30;
}  // namespace serf_flag

// The serf's status when its snapshot is damaged or of another format. It has sent no %ripe, and
// will start once its directory has been emptied.
inline constexpr int unusable_snapshot_status = 3;

inline constexpr uint64_t max_loom_bits = 40;

struct SerfArguments {
  std::filesystem::path directory;
  uint64_t flags = serf_flag::no_battery_hashing;
  uint64_t transient_memo_cap = 50'000;
  uint64_t loom_bits = 31;  // Vere's heap size. Fief has none, but saves before this is used.
  uint64_t rock_event = 0;  // If not 0, the state is replaced with this rock's.
  uint64_t persistent_memo_cap = 50'000;

  // The arguments that follow the program's name.
  [[nodiscard]] std::vector<std::string> words() const {
    using std::to_string;
    return {"serf",
            directory,
            "0:0:0:0",
            to_string(flags),
            to_string(transient_memo_cap),
            to_string(loom_bits),
            to_string(rock_event),
            "0",
            "0",
            to_string(persistent_memo_cap)};
  }
};

// Where our own serf keeps its snapshot.
inline std::filesystem::path loom_path(const std::filesystem::path& directory) {
  return directory / ".urb" / "fief" / "loom";
}

// Where %cram writes the rock of an event, and where `rock_event` looks for it.
inline std::filesystem::path rock_path(const std::filesystem::path& directory, uint64_t event) {
  return directory / ".urb" / "roc" / (std::to_string(event) + ".jam");
}

}  // namespace fief
