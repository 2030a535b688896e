// What the serf finds in a snapshot, without running any of it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace fief {

struct SnapshotReport {
  uint64_t event = 0;  // 0 if there is no sound snapshot.
  uint32_t mug = 0;
  std::string damage = {};
};

// A quick look does not verify the nouns.
SnapshotReport examine_snapshot(const std::filesystem::path& serf_directory, bool is_quick);

}  // namespace fief
