#include "common/heap.hpp"

#include <algorithm>
#include <cstring>
#include <new>

namespace fief {
namespace {

constexpr size_t space_bytes = size_t{256} << 30;
constexpr size_t middle_per_nursery = 8;
constexpr size_t old_per_nursery = 16;
// Nouns made between two collections may overflow the nursery by this much.
constexpr size_t max_overflow_bytes = size_t{16} << 30;

size_t round_up(size_t size) { return (size + huge_page_bytes - 1) & ~(huge_page_bytes - 1); }

}  // namespace

Heap::Heap(HeapOptions options)
    : options_(options),
      region_(4 * space_bytes + huge_page_bytes),
      middle_limit_(middle_per_nursery * options.nursery_bytes),
      old_limit_(old_per_nursery * options.nursery_bytes) {
  auto* base = std::bit_cast<std::byte*>(round_up(std::bit_cast<size_t>(region_.begin())));
  old_ = {base, base};
  spare_ = {base + space_bytes, base + space_bytes};
  middle_ = {base + 2 * space_bytes, base + 2 * space_bytes};
  top_ = nursery_ = base + 3 * space_bytes;
  if (options.nursery_bytes >= huge_page_bytes && !options.stress) {
    prefer_huge_pages(base, base + 4 * space_bytes);
  }
}

Noun Heap::list(std::span<const Noun> items) {
  Noun list;
  for (size_t i = items.size(); i-- > 0;) list = cell(items[i], list);
  return list;
}

Noun Heap::atom(std::span<const uint64_t> limbs) {
  const std::span<uint64_t> room = begin_atom(limbs.size());
  std::copy(limbs.begin(), limbs.end(), room.begin());
  return finish_atom(room);
}

Noun Heap::cord(std::string_view bytes) {
  if (bytes.empty()) return {};
  const std::span<uint64_t> room = begin_atom((bytes.size() + 7) / 8);
  room.back() = 0;
  std::memcpy(room.data(), bytes.data(), bytes.size());
  return finish_atom(room);
}

std::span<uint64_t> Heap::begin_atom(size_t limb_count) {
  if (limb_count > max_atom_limbs || top_ > nursery_ + max_overflow_bytes) throw std::bad_alloc();
  auto* header = reinterpret_cast<BigAtom*>(top_);
  header->size = static_cast<uint32_t>(limb_count);
  top_ += sizeof(BigAtom) + sizeof(uint64_t) * limb_count;
  return {header->limbs(), limb_count};
}

Noun Heap::finish_atom(std::span<uint64_t> limbs) {
  auto* header = reinterpret_cast<BigAtom*>(limbs.data()) - 1;
  const bool is_last = reinterpret_cast<std::byte*>(limbs.data() + header->size) == top_;
  size_t size = limbs.size();
  while (size > 0 && limbs[size - 1] == 0) --size;
  if (size == 0 || (size == 1 && limbs[0] <= Noun::max_direct)) {
    if (is_last) top_ = reinterpret_cast<std::byte*>(header);
    return Noun::direct(size == 0 ? 0 : limbs[0]);
  }
  if (is_last) top_ = reinterpret_cast<std::byte*>(limbs.data() + size);
  *header = {static_cast<uint32_t>(size), 0};
  return Noun::of(header);
}

std::optional<Noun> Heap::edit(Noun target, Noun axis, Noun part) {
  if (!slot(target, axis)) return std::nullopt;
  const AtomView view(axis);
  Noun result;
  Noun* place = &result;
  for (uint64_t bit = view.bit_count() - 1; bit-- > 0;) {
    *place = cell(target.head(), target.tail());
    const bool to_tail = ((view.data()[bit / 64] >> (bit % 64)) & 1) != 0;
    place = to_tail ? &place->cell()->tail : &place->cell()->head;
    target = *place;
  }
  *place = part;
  return result;
}

void Heap::collect() {
  if (options_.stress) {
    // Mostly minor, or deep data would make a stressed run quadratic.
    const int zeros = std::countr_zero(collection_count_ + 1);
    collect(zeros >= 12 ? Depth::old : zeros >= 8 ? Depth::middle : Depth::nursery);
  } else if (middle_.size() < middle_limit_) {
    collect(Depth::nursery);
  } else {
    collect(old_.size() < old_limit_ ? Depth::middle : Depth::old);
  }
}

void Heap::collect(Depth depth) {
  ++collection_count_;
  // The first page is left out, since its addresses serve as words that are not nouns.
  const auto* everything = std::bit_cast<const std::byte*>(uintptr_t{4096});
  const std::byte* const boundaries[] = {nursery_, middle_.begin, region_.begin(), everything};
  Space& target = depth == Depth::nursery ? middle_ : depth == Depth::middle ? old_ : spare_;
  Collector collector(depth, boundaries[static_cast<size_t>(depth)], target.top);
  for (RootSet* set = roots_; set != nullptr; set = set->next_) set->trace(collector);
  target.top = collector.top();

  Space nursery{nursery_, top_};
  empty(nursery, 2 * options_.nursery_bytes);
  top_ = nursery_;
  if (depth == Depth::nursery) return;

  // Going through all the roots is paid for by the allocation until the next time.
  const size_t usual_middle = middle_per_nursery * options_.nursery_bytes;
  middle_limit_ = std::max(usual_middle, collector.root_count() * sizeof(Cell));
  empty(middle_, depth == Depth::middle ? usual_middle + options_.nursery_bytes : 0);
  if (depth == Depth::middle) return;

  empty(old_, 0);
  std::swap(old_, spare_);
  old_limit_ = std::max(old_per_nursery * options_.nursery_bytes, 2 * old_.size());
}

void Heap::empty(Space& space, size_t kept_bytes) const {
  if (options_.stress) std::memset(space.begin, 0x3f, space.size());
  release_pages(space.begin + round_up(kept_bytes), space.begin + round_up(space.size()));
  space.top = space.begin;
}

size_t Heap::bytes_used() const { return old_.size() + middle_.size() + (top_ - nursery_); }

std::byte* Heap::evacuate(std::span<Noun> roots, std::byte* destination) {
  Collector collector(Depth::old, region_.begin(), destination);
  for (Noun& root : roots) collector.visit(root);
  collect(Depth::old);
  return collector.top();
}

void Heap::with_scratch(const std::function<void()>& work) {
  std::byte* const start = top_;
  work();
  top_ = start;
}

}  // namespace fief
