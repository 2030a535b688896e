// The heap: bump allocation, and a generational collector.
//
// In address order, oldest first:   loom (the serf's, if any) < old < middle < nursery
//
// Nouns are immutable, so nothing points at a younger space and there is no write barrier. Every
// collection copies the nursery's survivors to the end of the middle space. That adjoins the old
// space, and now and then it, or both, are compacted in place; what survives that is old.
//
// The rooting rule: allocation never collects. Nouns move only inside `Heap::collect`, the other
// calls here that say so, and calls that run Nock. A plain Noun is dead after any of those; to keep
// one, hold it in a Root or a RootSet. The nursery's size is therefore only the point from which
// a collection is due: it can overflow until its owner reaches a place where one is safe.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "common/collector.hpp"
#include "common/noun.hpp"
#include "common/region.hpp"

namespace fief {

class Heap;

// The oldest space that a collection goes through.
enum class Depth : uint8_t { nursery, middle, old };

// Something that holds nouns across collections. It must not outlive its heap.
class RootSet {
 public:
  RootSet(const RootSet&) = delete;
  RootSet& operator=(const RootSet&) = delete;

  // Calls `collector.visit` on each noun held. If `collector.is_minor()`, those that were
  // there at the previous call may be left out.
  virtual void trace(Collector& collector) = 0;

 protected:
  explicit RootSet(Heap& heap);
  virtual ~RootSet();

 private:
  friend class Heap;
  RootSet** link_;  // The pointer that points at this set.
  RootSet* next_;
};

// One noun that survives collections.
class Root final : private RootSet {
 public:
  explicit Root(Heap& heap, Noun noun = {}) : RootSet(heap), heap_(&heap), noun_(noun) {}
  Root(const Root& other) : Root(*other.heap_, other.noun_) {}
  ~Root() override = default;
  Root& operator=(const Root& other) { return *this = other.noun_; }
  Root& operator=(Noun noun) {
    noun_ = noun;
    return *this;
  }

  Noun operator*() const { return noun_; }
  const Noun* operator->() const { return &noun_; }

 private:
  void trace(Collector& collector) override { collector.visit(noun_); }

  Heap* heap_;
  Noun noun_;
};

struct HeapOptions {
  size_t nursery_bytes = size_t{4} << 20;
  // A collection is always due, and poisons what it frees. This exposes missing roots.
  bool stress = false;
};

class Heap {
 public:
  // A larger atom makes `begin_atom` throw std::bad_alloc. So does any allocation that would take
  // the heap past three quarters of `memory_limit`.
  static constexpr size_t max_atom_limbs = size_t{1} << 29;

  explicit Heap(HeapOptions options = {});
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  Noun cell(Noun head, Noun tail) {
    if (top_ >= checkpoint_at_) [[unlikely]] {
      checkpoint();
    }
    auto* made = reinterpret_cast<Cell*>(top_);
    top_ += sizeof(Cell);
    *made = {0, 0, head, tail};
    return Noun::of(made);
  }

  // [a b c ...], where each part is a noun, a number or the text of a cord.
  template <typename First, typename... Rest>
  Noun tuple(const First& first, const Rest&... rest) {
    if constexpr (sizeof...(rest) != 0) {
      const Noun head = tuple(first);
      return cell(head, tuple(rest...));
    } else if constexpr (std::same_as<First, Noun>) {
      return first;
    } else if constexpr (std::integral<First>) {
      static_assert(!std::same_as<First, bool>, "use Noun::loobean");
      return atom(static_cast<uint64_t>(first));
    } else {
      return cord(first);
    }
  }

  Noun list(std::span<const Noun> items);
  Noun atom(uint64_t value) {
    return value <= Noun::max_direct ? Noun::direct(value) : atom({&value, 1});
  }
  Noun atom(std::span<const uint64_t> limbs);
  // Requires an atom.
  Noun increment(Noun atom);
  // The atom with these little-endian bytes.
  Noun cord(std::string_view bytes);

  // Room for an atom, not cleared. Fill it, then pass it (or its start) to `finish_atom`.
  std::span<uint64_t> begin_atom(size_t limb_count);
  Noun finish_atom(std::span<uint64_t> limbs);

  // `target` with the part at `axis` replaced. Nothing if `slot` would give nothing.
  std::optional<Noun> edit(Noun target, Noun axis, Noun part);

  // Moves nouns. Without a depth, it goes as deep as the spaces' sizes call for, and keeps the
  // pages that it frees for reuse.
  void collect();
  void collect(Depth depth);
  // Moves nouns. For the pause between events, when all that the last one cached has died: collects
  // if that is due. If most of a nursery survives within the next event, the one after it is far
  // larger, in the hope that the event ends first. Hoon's parser alone holds 40 MB until then.
  void end_event();
  [[nodiscard]] bool is_collection_due() const { return top_ >= collection_due_at(); }
  // Bytes of nouns, live or not, outside the loom.
  [[nodiscard]] size_t bytes_used() const;

  // Moves nouns. Collects fully, and uses the copies that `moves` knows of in place of their
  // originals. Afterwards nothing from `floor` up to `begin` is in use, but for those copies.
  void collect(const Moves& moves, const std::byte* floor);
  // Moves nouns. Collects fully, and gives back every page that holds no live noun.
  void shrink();
  [[nodiscard]] const std::byte* begin() const { return old_; }

  // A place where long work in C++ may be stopped, by an exception: std::bad_alloc if there is no
  // room for `more_bytes` of memory, or whatever the watcher throws. Allocation passes one for each
  // megabyte by which the nursery overflows; work that allocates little should call this itself.
  void checkpoint(size_t more_bytes = 0);
  // The same, but only if about this many bytes, in the nursery or beside it, would pass one.
  void need_room(size_t bytes) {
    if (top_ >= checkpoint_at_ || bytes >= static_cast<size_t>(checkpoint_at_ - top_)) {
      checkpoint(bytes);
    }
  }
  void watch_checkpoints(std::function<void()> watcher) { watcher_ = std::move(watcher); }

  // Runs `work`, then frees all that it allocated. It must neither collect nor keep a new noun.
  void with_scratch(const std::function<void()>& work);

  // For native code, which allocates cells in line.
  std::byte** top_address() { return &top_; }
  [[nodiscard]] std::byte* collection_due_at() const { return due_at_; }

 private:
  friend class RootSet;

  void trace_roots(Collector& collector);
  void copy_to_middle(Copier&& copier);
  void size_nursery(size_t bytes);
  [[nodiscard]] size_t stretched_bytes() const;
  [[nodiscard]] std::byte* kept_end() const;
  void collect_to(Depth depth);
  void compact_to(Depth depth);
  void release_past(size_t spare_bytes);

  std::byte* top_;
  std::byte* due_at_;
  std::byte* checkpoint_at_;
  HeapOptions options_;
  Region region_;
  std::byte* old_;
  std::byte* middle_;
  std::byte* middle_end_;
  std::byte* touched_end_;  // No page of the middle space is in use from here on.
  std::byte* nursery_;
  size_t middle_limit_;
  size_t old_limit_;
  uint64_t collection_count_ = 0;
  bool may_stretch_ = false;
  RootSet* roots_ = nullptr;
  std::function<void()> watcher_;
};

inline RootSet::RootSet(Heap& heap) : link_(&heap.roots_), next_(heap.roots_) {
  if (next_ != nullptr) next_->link_ = &next_;
  *link_ = this;
}

inline RootSet::~RootSet() {
  *link_ = next_;
  if (next_ != nullptr) next_->link_ = link_;
}

}  // namespace fief
