#include "serf/loom_format.hpp"

#include <fmt/core.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

namespace fief {
namespace {

constexpr size_t read_bytes = size_t{128} << 10;

uint64_t hash_of(const LoomRoot& root) { return XXH3_64bits(&root, offsetof(LoomRoot, hash)); }

// Zeros past the end of the file.
template <typename Record>
Record read_record(const File& file, uint64_t offset) {
  std::array<char, sizeof(Record)> bytes{};
  file.read_at(offset, bytes.size()).copy(bytes.data(), bytes.size());
  return std::bit_cast<Record>(bytes);
}

// Reads the file and not its mapping: that way a bad disk is an error rather than a signal, and
// the pages that no event uses are never mapped.
bool has_sound_extents(const File& file, const LoomRoot& root) {
  if (file.size() < root.length) return false;
  uint64_t hash = 0;
  for (uint64_t at = loom_slots_bytes; at < root.length;) {
    const auto header = read_record<ExtentHeader>(file, at);
    if (header.size < sizeof header || header.size > root.length - at) return false;
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset_withSeed(&state, hash);
    const uint64_t end = at + header.size;
    for (at += sizeof header.hash; at < end; at += read_bytes) {
      const std::string bytes = file.read_at(at, std::min(read_bytes, end - at));
      XXH3_64bits_update(&state, bytes.data(), bytes.size());
    }
    hash = XXH3_64bits_digest(&state);
    if (hash != header.hash) return false;
    at = end;
  }
  return hash == root.last_extent_hash;
}

}  // namespace

LoomRoot read_root(const File& file) {
  std::vector<LoomRoot> roots;
  std::string problem = "is damaged";
  for (const uint64_t slot : {0, 1}) {
    const auto root = read_record<LoomRoot>(file, slot * loom_block_bytes);
    if (!root.magic.is(LoomRoot{}.magic)) continue;
    if (root.version != loom_version) {
      problem = fmt::format("has format {}, and this serf reads {}", root.version, loom_version);
    } else if (root.hash == hash_of(root)) {
      roots.push_back(root);
    }
  }
  std::ranges::sort(roots, std::greater{}, &LoomRoot::extent_count);
  for (const LoomRoot& root : roots) {
    if (!has_sound_extents(file, root)) continue;
    if (&root != roots.data()) {
      fmt::print(stderr, "serf: the snapshot of event {} is damaged; using that of event {}\n",
                 roots.front().snapshot.event, root.snapshot.event);
    }
    return root;
  }
  throw UnusableLoom(fmt::format("the snapshot {} {}", file.name(), problem));
}

void append_extent(const File& file, LoomRoot& root, std::span<std::byte> extent) {
  auto* header = reinterpret_cast<ExtentHeader*>(extent.data());
  header->size = extent.size();
  header->hash = XXH3_64bits_withSeed(&header->size, extent.size() - sizeof header->hash,
                                      root.last_extent_hash);

  try {
    file.write_at(root.length, {reinterpret_cast<const char*>(extent.data()), extent.size()});
  } catch (const Error&) {
    file.truncate(root.length);  // Gives the room back to the event log.
    throw;
  }
  file.sync();

  ++root.extent_count;
  root.length += extent.size();
  root.last_extent_hash = header->hash;
  root.hash = hash_of(root);
  file.write_at(root.extent_count % 2 * loom_block_bytes,
                {reinterpret_cast<const char*>(&root), sizeof root});
  file.sync();
}

}  // namespace fief
