// The loom's file: two root slots, then extents of nouns. docs/serf.md describes it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/noun.hpp"

namespace fief {

// Changes with the layout of the file or of a noun, and with the meaning of the roots.
inline constexpr uint64_t loom_version = 1;
// A noun holds its parts' addresses, so every process maps the file here, below all heaps.
inline constexpr uint64_t loom_address = 0x2000'0000'0000;
inline constexpr uint64_t max_loom_bytes = uint64_t{1} << 40;
// Slots and extents fill whole blocks, so that no write touches the block of an earlier one.
inline constexpr uint64_t loom_block_bytes = 4096;
inline constexpr uint64_t loom_slots_bytes = 2 * loom_block_bytes;

inline std::byte* loom_byte(uint64_t offset) {
  return std::bit_cast<std::byte*>(loom_address + offset);
}

struct Snapshot {
  uint64_t event = 0;
  uint64_t mug = 0;
  std::array<Noun, 3> roots;
};

// Where some extents end. The hash of the last ties it to all of them.
struct LoomEnd {
  bool operator==(const LoomEnd&) const = default;

  uint64_t length = loom_slots_bytes;
  uint64_t hash = 0;
};

struct LoomRoot {
  Noun magic = "fiefloom"_tas;
  uint64_t version = loom_version;
  uint64_t number = 0;  // Its parity picks the slot, and the root with the higher is the newer.
  LoomEnd end;
  uint64_t live_bytes = 0;  // As last weighed.
  Snapshot snapshot;
  uint64_t hash = 0;  // Of all the above.
};

struct ExtentHeader {
  uint64_t hash;  // Of the rest of the extent, seeded with the hash of the one before.
  uint64_t size;  // With this header and the padding.
};

// The loom is damaged, or of another version.
class UnusableLoom : public Error {
 public:
  using Error::Error;
};

struct Extent {
  LoomEnd before;
  LoomEnd end;
};

// A root, and its extents as their headers give them.
struct LoomIndex {
  LoomRoot root;
  std::vector<Extent> extents;
  size_t unchecked_count = 0;  // The first so many have not been compared with their hashes.
};

// Safe in a signal handler. It reads the file and not a mapping of it, so that a bad disk gives
// false rather than a signal.
bool is_sound(int descriptor, const Extent& extent);

// The newest root whose last extents, of `check_bytes` or more, are sound. Throws UnusableLoom if
// there is none.
LoomIndex read_index(const File& file, uint64_t check_bytes);
// The same for just this root, and nothing if it will not do.
std::optional<LoomIndex> read_index(const File& file, const LoomRoot& root, uint64_t check_bytes);
// The same, but it is also an error if the other slot holds anything but an earlier snapshot.
LoomIndex read_index_strictly(const File& file, uint64_t check_bytes);

// Writes an extent, which starts with room for its header, and moves `end` past it.
void append_extent(const File& file, LoomEnd& end, std::span<std::byte> extent);
// Makes the extents durable, and then `root`, as the one after it. A failure leaves the earlier
// root in force.
void write_root(const File& file, LoomRoot& root);

}  // namespace fief
