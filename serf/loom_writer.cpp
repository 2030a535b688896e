#include "serf/loom_writer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/heap.hpp"
#include "common/mug.hpp"
#include "serf/census.hpp"

namespace fief {
namespace {

// An extent is checked whole, so the first use of a noun costs the reading of about this much.
// A larger atom has an extent to itself.
constexpr size_t usual_extent_bytes = size_t{8} << 20;
constexpr size_t max_extent_bytes = sizeof(uint64_t) * Heap::max_atom_limbs + loom_block_bytes;

constexpr size_t max_table_bytes = size_t{128} << 20;
constexpr size_t max_probes = 32;

constexpr Noun not_copied = Noun::from_word(0);

uint64_t offset_of(Noun noun) { return noun.address() - loom_byte(0); }

uint64_t mix(uint64_t first, uint64_t second) {
  const __uint128_t product =
      __uint128_t{first ^ 0x9e3779b97f4a7c15} * (second ^ 0xbf58476d1ce4e5b9);
  return (static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product)) *
         0x94d049bb133111eb;
}

}  // namespace

LoomWriter::Table::Table(uint64_t size)
    : memory_(std::min(sizeof(uint64_t) * (size + 2 * max_probes),
                       std::min(max_table_bytes, memory_limit() / 16))),
      entries_(reinterpret_cast<uint64_t*>(memory_.begin()),
               (memory_.end() - memory_.begin()) / sizeof(uint64_t)) {}

// An entry has an offset in its low bits, and part of the hash in the rest.
template <typename IsWanted>
uint64_t LoomWriter::Table::find_or_add(uint64_t hash, uint64_t fresh, IsWanted is_wanted) {
  const uint64_t tag = (hash >> 16) * max_loom_bytes;
  uint64_t* const first = &entries_[__uint128_t{hash} * (entries_.size() - max_probes) >> 64];
  uint64_t* entry = first;
  for (; entry != first + max_probes && *entry != 0; ++entry) {
    if ((*entry ^ tag) < max_loom_bytes && is_wanted(*entry ^ tag)) return *entry ^ tag;
  }
  *(entry != first + max_probes ? entry : first + (hash >> 8) % max_probes) = tag | fresh;
  return fresh;
}

// At most half of the nouns are without a part of their own, which keeps the tables under 80% full.
LoomWriter::LoomWriter(const File& file, LoomEnd end, uint64_t expected_bytes)
    : file_(file),
      start_(end.length),
      end_(end),
      flushed_(file, MappedFile::Mode::read, max_loom_bytes),
      extent_(max_extent_bytes),
      cells_(expected_bytes / 32),
      atoms_(expected_bytes / 128) {}

inline std::byte* LoomWriter::at(uint64_t offset) const {
  return offset < end_.length ? flushed_.begin() + offset
                              : extent_.begin() + (offset - end_.length);
}

inline bool LoomWriter::has_written(Noun noun) const {
  return !noun.is_direct() && offset_of(noun) >= start_;
}

uint32_t LoomWriter::mug_of(Noun part) const {
  return has_written(part) ? reinterpret_cast<BigAtom*>(at(offset_of(part)))->mug : mug(part);
}

inline uint64_t LoomWriter::prepare(size_t size) {
  if (used_ + size > usual_extent_bytes) [[unlikely]] {
    flush();
  }
  return end_.length + used_;
}

Noun LoomWriter::cell(Noun head, Noun tail, uint32_t mug) {
  const uint64_t fresh = prepare(sizeof(Cell));
  if (mug == 0) mug = mug_pair(mug_of(head), mug_of(tail));
  if (!head.is(last_) && !tail.is(last_)) {
    // Padding and atoms fail on the header alone, so this never reads past the file.
    const auto is_wanted = [&](uint64_t offset) {
      const Cell* found = reinterpret_cast<Cell*>(at(offset));
      return found->stamp == 0 && found->mug == mug && found->head.is(head) && found->tail.is(tail);
    };
    const bool is_head_later =
        has_written(head) && (tail.is_direct() || head.address() > tail.address());
    if (const Noun later = is_head_later ? head : tail; has_written(later)) {
      const uint64_t offset = offset_of(later);
      const uint64_t next =
          offset +
          (later.is_cell() ? sizeof(Cell) : reinterpret_cast<BigAtom*>(at(offset))->byte_size());
      if (is_wanted(next)) return Noun::from_word(loom_address + next);
    }
    const uint64_t found = cells_.find_or_add(mix(head.word(), tail.word()), fresh, is_wanted);
    if (found != fresh) return Noun::from_word(loom_address + found);
  }
  *reinterpret_cast<Cell*>(extent_.begin() + used_) = {0, mug, head, tail};
  used_ += sizeof(Cell);
  return last_ = Noun::from_word(loom_address + fresh);
}

Noun LoomWriter::atom(Noun big) {
  const AtomView view(big);
  std::ranges::copy(view.limbs(), begin_atom(view.size()).begin());
  return keep_atom(view.size(), cached_mug(big));
}

std::span<uint64_t> LoomWriter::begin_atom(size_t limb_count) {
  if (limb_count > Heap::max_atom_limbs) throw Error("it holds an atom of over 4 GiB");
  const uint64_t fresh = prepare(sizeof(BigAtom) + sizeof(uint64_t) * limb_count);
  return {reinterpret_cast<BigAtom*>(at(fresh))->limbs(), limb_count};
}

Noun LoomWriter::finish_atom(std::span<uint64_t> limbs) {
  const size_t size = significant_size(limbs);
  if (size > 1 || limbs[0] > Noun::max_direct) return keep_atom(size, 0);
  return Noun::direct(limbs[0]);
}

// The limbs are in place.
Noun LoomWriter::keep_atom(uint32_t size, uint32_t mug) {
  const uint64_t fresh = end_.length + used_;
  auto* made = reinterpret_cast<BigAtom*>(at(fresh));
  *made = {size, mug};
  const uint64_t hash = mix(size, fief::mug(Noun::of(made)));
  const uint64_t found = atoms_.find_or_add(hash, fresh, [&](uint64_t offset) {
    return reinterpret_cast<BigAtom*>(at(offset))->size == size &&
           std::memcmp(at(offset), made, made->byte_size()) == 0;
  });
  const Noun kept = Noun::of(reinterpret_cast<BigAtom*>(loom_byte(found)));
  if (found == fresh) {
    used_ += made->byte_size();
    last_ = kept;
  }
  return kept;
}

LoomEnd LoomWriter::flush() {
  if (used_ == sizeof(ExtentHeader)) return end_;
  const size_t padding = -used_ % loom_block_bytes;
  std::memset(extent_.begin() + used_, 0, padding);
  append_extent(file_, end_, {extent_.begin(), used_ + padding});
  if (used_ > usual_extent_bytes) release_pages(extent_.begin(), extent_.end());
  used_ = sizeof(ExtentHeader);
  last_ = not_copied;
  return end_;
}

Mover::Mover(LoomWriter& writer, const std::byte* floor,
             const std::filesystem::path& scratch_folder)
    : writer_(writer), floor_(floor), scratch_(scratch_folder) {}

Snapshot Mover::move(Snapshot snapshot, const std::stop_token& stop) {
  for (Noun& root : snapshot.roots) root = move(root, stop);
  return snapshot;
}

// Gives `not_copied` only for a cell.
inline Noun Mover::copy_of(Noun noun) {
  if (noun.is_direct() || noun.address() < floor_) return noun;
  Noun& copy = copies_[index_of(noun)];
  if (noun.is_big() && copy.is(not_copied)) copy = writer_.atom(noun);
  return copy;
}

Noun Mover::move(Noun root, const std::stop_token& stop) {
  if (const Noun copy = copy_of(root); !copy.is(not_copied)) return copy;
  for (Noun cell = root; !stop.stop_requested();) {
    Noun part = read_part(cell.cell()->head);
    const Noun head = copy_of(part);
    const Noun tail = head.is(not_copied) ? head : copy_of(part = read_part(cell.cell()->tail));
    if (tail.is(not_copied)) {
      waiting_.push(std::exchange(cell, part));
      continue;
    }
    const Noun copy = copies_[index_of(cell)] = writer_.cell(head, tail, cached_mug(cell));
    if (waiting_.empty()) return copy;
    cell = waiting_.pop();
  }
  throw Stopped{};
}

bool Mover::redirect(Noun& place) const {
  const Noun copy = copies_.get(index_of(place));
  if (!copy.is(not_copied)) place = copy;
  return !copy.is(not_copied);
}

}  // namespace fief
