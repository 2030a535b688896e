// The passes of the collector. heap.hpp explains the spaces, and when each pass is used.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "common/noun.hpp"

namespace fief {

// One pass over the roots. It deals with the nouns from a boundary address up.
class Collector {
 public:
  // Keeps `root` alive and updates it. A pass must be shown each place only once.
  void visit(Noun& root) {
    ++root_count_;
    if (is_from(boundary_, root)) handle(root);
  }

  [[nodiscard]] bool is_minor() const { return is_minor_; }
  [[nodiscard]] size_t root_count() const { return root_count_; }

 protected:
  Collector(const std::byte* boundary, bool is_minor)
      : boundary_(std::bit_cast<int64_t>(boundary)), is_minor_(is_minor) {}
  ~Collector() = default;

  static bool is_from(int64_t boundary, Noun noun) {
    return static_cast<int64_t>(noun.word() & ~Noun::big_tag) >= boundary;
  }

  const int64_t boundary_;

 private:
  virtual void handle(Noun& root) = 0;

  bool is_minor_;
  size_t root_count_ = 0;
};

// Knows of copies that have been made outside the heap.
class Moves {
 public:
  // Updates `place` if its cell or big atom has such a copy.
  virtual bool redirect(Noun& place) const = 0;

 protected:
  ~Moves() = default;
};

// Copies what it reaches to `destination`, depth first, so that a noun's parts end up beside it.
class Copier final : public Collector {
 public:
  // A minor pass.
  Copier(const std::byte* nursery, std::byte* destination)
      : Collector(nursery, true), top_(destination) {}
  // A full pass, which does not copy what has been moved.
  Copier(const std::byte* boundary, std::byte* destination, const Moves& moves)
      : Collector(boundary, false), top_(destination), moves_(&moves) {}

  [[nodiscard]] std::byte* top() const { return top_; }

 private:
  void handle(Noun& root) override;
  template <bool has_moves>
  void copy(Noun& root);

  std::byte* top_;
  const Moves* moves_ = nullptr;
};

// Slides the live nouns between `begin` and `end` down over the dead ones, and gives the new end.
// It needs no second space, and keeps their order. `trace_roots` is called twice.
std::byte* compact(std::byte* begin, std::byte* end,
                   const std::function<void(Collector&)>& trace_roots);

}  // namespace fief
