// The loom's file: two root slots, then extents of nouns. docs/serf.md describes it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/noun.hpp"

namespace fief {

// Changes with the layout of the file or of a noun, and with the meaning of the roots.
inline constexpr uint64_t loom_version = 1;
// A noun holds its parts' addresses, so every process maps the file here, below all heaps.
inline constexpr uint64_t loom_address = 0x2000'0000'0000;
// Slots and extents fill whole blocks, so that no write touches the block of an earlier one.
inline constexpr uint64_t loom_block_bytes = 4096;
inline constexpr uint64_t loom_slots_bytes = 2 * loom_block_bytes;

struct Snapshot {
  uint64_t event = 0;
  uint64_t mug = 0;
  std::array<Noun, 3> roots;
};

struct LoomRoot {
  Noun magic = "fiefloom"_tas;
  uint64_t version = loom_version;
  uint64_t extent_count = 0;  // Its parity picks the slot, and the root with more is the newer.
  uint64_t length = loom_slots_bytes;
  uint64_t last_extent_hash = 0;
  uint64_t weighed_length = 0;  // `length` when the live nouns were last measured.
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

// The newest root whose extents are all sound.
LoomRoot read_root(const File& file);

// Adds an extent, which starts with room for its header, and then a root that takes it in.
// Both are durable on return. A failure leaves the earlier root in force.
void append_extent(const File& file, LoomRoot& root, std::span<std::byte> extent);

}  // namespace fief
