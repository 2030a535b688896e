#include "common/heap.hpp"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

namespace fief {
namespace {

constexpr size_t space_bytes = size_t{256} << 30;
constexpr size_t middle_per_nursery = 8;
constexpr size_t stretched_nurseries = 16;
constexpr size_t old_per_nursery = 16;
constexpr size_t checkpoint_bytes = size_t{1} << 20;
// Reporting that memory has run out takes a little more of it.
constexpr size_t grace_bytes = size_t{8} << 20;

constexpr int poison = 0x3f;

std::byte* round_up(std::byte* address) {
  return address + -reinterpret_cast<uintptr_t>(address) % huge_page_bytes;
}

}  // namespace

Heap::Heap(HeapOptions options)
    : options_(options),
      region_(2 * space_bytes + huge_page_bytes),
      old_(round_up(region_.begin())),
      middle_(old_),
      middle_end_(old_),
      touched_end_(old_),
      nursery_(old_ + space_bytes),
      middle_limit_(middle_per_nursery * options.nursery_bytes),
      old_limit_(old_per_nursery * options.nursery_bytes) {
  top_ = nursery_;
  size_nursery(options.nursery_bytes);
  if (options.nursery_bytes >= huge_page_bytes && !options.stress) {
    prefer_huge_pages(old_, nursery_ + space_bytes);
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

Noun Heap::increment(Noun atom) {
  if (atom.is_direct()) return this->atom(atom.value() + 1);
  const AtomView view(atom);
  const std::span<uint64_t> sum = begin_atom(view.size() + 1);
  *std::ranges::copy(view.limbs(), sum.begin()).out = 0;
  for (uint64_t& limb : sum) {
    if (++limb != 0) break;
  }
  return finish_atom(sum);
}

Noun Heap::cord(std::string_view bytes) {
  if (bytes.empty()) return {};
  const std::span<uint64_t> room = begin_atom((bytes.size() + 7) / 8);
  room.back() = 0;
  std::memcpy(room.data(), bytes.data(), bytes.size());
  return finish_atom(room);
}

std::span<uint64_t> Heap::begin_atom(size_t limb_count) {
  if (limb_count > max_atom_limbs) throw std::bad_alloc();
  const size_t size = sizeof(BigAtom) + sizeof(uint64_t) * limb_count;
  need_room(size);
  auto* header = reinterpret_cast<BigAtom*>(top_);
  header->size = static_cast<uint32_t>(limb_count);
  top_ += size;
  return {header->limbs(), limb_count};
}

Noun Heap::finish_atom(std::span<uint64_t> limbs) {
  auto* header = reinterpret_cast<BigAtom*>(limbs.data()) - 1;
  const bool is_last = reinterpret_cast<std::byte*>(limbs.data() + header->size) == top_;
  const size_t size = significant_size(limbs);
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
    const int zeros = std::countr_zero(++collection_count_);
    collect_to(zeros >= 12 ? Depth::old : zeros >= 8 ? Depth::middle : Depth::nursery);
  } else if (middle_end_ < middle_ + middle_limit_) {
    collect_to(Depth::nursery);
  } else if (middle_ < old_ + old_limit_) {
    collect_to(Depth::middle);
  } else {
    collect_to(Depth::old);
    release_past(old_ + old_limit_ - middle_ + middle_limit_);
  }
}

void Heap::collect(Depth depth) {
  collect_to(depth);
  release_past(0);
}

void Heap::end_event() {
  may_stretch_ = false;
  size_nursery(options_.nursery_bytes);
  if (is_collection_due()) collect();
  may_stretch_ = true;
}

void Heap::size_nursery(size_t bytes) {
  due_at_ = nursery_ + (options_.stress ? 0 : bytes);
  checkpoint_at_ = nursery_ + bytes + checkpoint_bytes;
}

size_t Heap::stretched_bytes() const {
  return std::max(options_.nursery_bytes,
                  std::min(stretched_nurseries * options_.nursery_bytes, memory_limit() / 16));
}

// The nursery's pages up to here are kept for the next time, until `shrink`.
std::byte* Heap::kept_end() const {
  return round_up(nursery_ + stretched_bytes() + options_.nursery_bytes);
}

void Heap::trace_roots(Collector& collector) {
  for (RootSet* set = roots_; set != nullptr; set = set->next_) set->trace(collector);
}

void Heap::collect(const Moves& moves, const std::byte* floor) {
  copy_to_middle(Copier(floor, middle_end_, moves));
  compact_to(Depth::old);
  release_past(0);
}

void Heap::shrink() {
  collect(Depth::old);
  release_pages(nursery_, kept_end());
}

void Heap::checkpoint(size_t more_bytes) {
  // What is in the nursery counts twice, since a collection copies it.
  const size_t wanted = bytes_used() + (top_ - nursery_) + 2 * std::min(more_bytes, space_bytes);
  const bool fits = wanted <= std::min(memory_limit() / 4 * 3, space_bytes - grace_bytes);
  checkpoint_at_ = std::max(checkpoint_at_, top_ + (fits ? checkpoint_bytes : grace_bytes));
  if (!fits) throw std::bad_alloc();
  if (watcher_) watcher_();
}

void Heap::copy_to_middle(Copier&& copier) {
  trace_roots(copier);
  const bool is_mostly_live = 2 * (copier.top() - middle_end_) > top_ - nursery_;
  const bool stretches =
      is_collection_due() && is_mostly_live && std::exchange(may_stretch_, false);
  middle_end_ = copier.top();
  touched_end_ = std::max(touched_end_, middle_end_);
  if (options_.stress) std::memset(nursery_, poison, top_ - nursery_);
  release_pages(kept_end(), round_up(top_));
  top_ = nursery_;
  size_nursery(stretches ? stretched_bytes() : options_.nursery_bytes);
}

void Heap::collect_to(Depth depth) {
  copy_to_middle(Copier(nursery_, middle_end_));
  if (depth != Depth::nursery) compact_to(depth);
}

void Heap::compact_to(Depth depth) {
  size_t visit_count = 0;
  middle_ = compact(depth == Depth::middle ? middle_ : old_, middle_end_, [&](Collector& pass) {
    trace_roots(pass);
    visit_count = pass.root_count();
  });
  if (options_.stress) std::memset(middle_, poison, middle_end_ - middle_);
  middle_end_ = middle_;
  // Going through all the roots is paid for by the allocation until the next time.
  middle_limit_ = std::max(middle_per_nursery * options_.nursery_bytes, visit_count * sizeof(Cell));
  if (depth == Depth::middle) return;
  const size_t live_bytes = middle_ - old_;
  old_limit_ = std::max(old_per_nursery * options_.nursery_bytes, live_bytes + live_bytes / 2);
}

void Heap::release_past(size_t spare_bytes) {
  std::byte* const kept_end = round_up(middle_end_ + spare_bytes);
  release_pages(kept_end, round_up(touched_end_));
  touched_end_ = std::min(touched_end_, kept_end);
}

size_t Heap::bytes_used() const { return (middle_end_ - old_) + (top_ - nursery_); }

void Heap::with_scratch(const std::function<void()>& work) {
  std::byte* const start = top_;
  work();
  top_ = start;
}

}  // namespace fief
