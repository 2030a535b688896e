#include "serf/loom_format.hpp"

#include <fmt/core.h>
#include <unistd.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <algorithm>

namespace fief {
namespace {

uint64_t hash_of(const LoomRoot& root) { return XXH3_64bits(&root, offsetof(LoomRoot, hash)); }

// Zeros past the end of `bytes`.
template <typename Record>
Record to_record(std::string_view bytes) {
  std::array<char, sizeof(Record)> padded{};
  bytes.copy(padded.data(), padded.size());
  return std::bit_cast<Record>(padded);
}

[[noreturn]] void refuse(const File& file, std::string_view problem) {
  throw UnusableLoom(fmt::format("the snapshot {} {}", file.name(), problem));
}

struct Slots {
  std::vector<LoomRoot> roots;  // Newest first.
  bool has_junk = false;
};

// Throws UnusableLoom if neither holds a root.
Slots read_slots(const File& file) {
  Slots slots;
  std::string problem = "is damaged: it has no root";
  for (const uint64_t slot : {0, 1}) {
    const std::string block = file.read_at(slot * loom_block_bytes, loom_block_bytes);
    const auto root = to_record<LoomRoot>(block);
    const bool is_ours = root.magic.is(LoomRoot{}.magic);
    const bool is_root = is_ours && root.version == loom_version && root.hash == hash_of(root);
    if (is_root) slots.roots.push_back(root);
    if (is_ours && root.version != loom_version) {
      problem = fmt::format("has format {}, and this serf reads {}", root.version, loom_version);
    }
    slots.has_junk |= block.find_first_not_of('\0', is_root ? sizeof root : 0) != std::string::npos;
  }
  if (slots.roots.empty()) refuse(file, problem);
  std::ranges::sort(slots.roots, std::greater{}, &LoomRoot::number);
  return slots;
}

[[noreturn]] void refuse_extents(const File& file, const LoomRoot& root) {
  refuse(file, fmt::format("is damaged: the state of event {} {}", root.snapshot.event,
                           file.size() < root.end.length ? "is cut short" : "fails its checksum"));
}

}  // namespace

bool is_sound(int descriptor, const Extent& extent) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_64bits_reset_withSeed(&state, extent.before.hash);
  char bytes[size_t{128} << 10];
  for (uint64_t at = extent.before.length + sizeof(ExtentHeader::hash); at < extent.end.length;) {
    const ssize_t count = pread(descriptor, bytes, std::min(sizeof bytes, extent.end.length - at),
                                static_cast<off_t>(at));
    if (count <= 0) return false;
    XXH3_64bits_update(&state, bytes, count);
    at += count;
  }
  return XXH3_64bits_digest(&state) == extent.end.hash;
}

std::optional<LoomIndex> read_index(const File& file, const LoomRoot& root, uint64_t check_bytes) {
  const uint64_t length = root.end.length;
  if (length > std::min(file.size(), max_loom_bytes)) return std::nullopt;
  LoomIndex index{root, {}};
  LoomEnd end;
  while (end.length < length) {
    const auto [hash, size] =
        to_record<ExtentHeader>(file.read_at(end.length, sizeof(ExtentHeader)));
    if (size == 0 || size % loom_block_bytes != 0 || size > length - end.length)
      return std::nullopt;
    end = index.extents.emplace_back(Extent{end, {end.length + size, hash}}).end;
    if (length - end.length >= check_bytes) {
      ++index.unchecked_count;
    } else if (!is_sound(file.descriptor(), index.extents.back())) {
      return std::nullopt;
    }
  }
  return end == root.end ? std::optional(std::move(index)) : std::nullopt;
}

LoomIndex read_index(const File& file, uint64_t check_bytes) {
  const std::vector<LoomRoot> roots = read_slots(file).roots;
  for (const LoomRoot& root : roots) {
    std::optional<LoomIndex> index = read_index(file, root, check_bytes);
    if (!index) continue;
    if (&root != roots.data()) {
      fmt::print(stderr, "serf: the snapshot of event {} is damaged; using that of event {}\n",
                 roots.front().snapshot.event, root.snapshot.event);
    }
    return std::move(*index);
  }
  refuse_extents(file, roots.front());
}

LoomIndex read_index_strictly(const File& file, uint64_t check_bytes) {
  const auto [roots, has_junk] = read_slots(file);
  const LoomRoot& newest = roots.front();
  std::optional<LoomIndex> index = read_index(file, newest, check_bytes);
  if (!index) refuse_extents(file, newest);
  const bool has_older =
      roots.size() == 2 && std::ranges::count(index->extents, roots[1].end, &Extent::end) == 1;
  if (has_junk || has_older != (newest.number > 1)) {
    refuse(file,
           fmt::format("is damaged: a root slot is bad, though the state of event {} is whole",
                       newest.snapshot.event));
  }
  return std::move(*index);
}

void append_extent(const File& file, LoomEnd& end, std::span<std::byte> extent) {
  if (extent.size() > max_loom_bytes - end.length) throw FileError(file.name(), EFBIG);
  auto* header = reinterpret_cast<ExtentHeader*>(extent.data());
  header->size = extent.size();
  header->hash = XXH3_64bits_withSeed(&header->size, extent.size() - sizeof header->hash, end.hash);
  file.write_at(end.length, {reinterpret_cast<const char*>(extent.data()), extent.size()});
  end = {end.length + extent.size(), header->hash};
}

void write_root(const File& file, LoomRoot& root) {
  file.sync();
  ++root.number;
  root.hash = hash_of(root);
  // The whole block, which puts right any damage to the rest of it.
  std::string block(reinterpret_cast<const char*>(&root), sizeof root);
  block.resize(loom_block_bytes);
  file.write_at(root.number % 2 * loom_block_bytes, block);
  file.sync();
}

}  // namespace fief
