// One pass of the copying collector. heap.hpp explains the spaces.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/noun.hpp"

namespace fief {

// The oldest space that a collection empties. Emptying the loom copies its live nouns into the
// old space and ruins its private mapping, which must then be dropped.
enum class Depth : uint8_t { nursery, middle, old, loom };

class Collector {
 public:
  // Moves every noun that it is shown, from `boundary` up, to `destination`.
  Collector(Depth depth, const std::byte* boundary, std::byte* destination)
      : depth_(depth),
        boundary_(std::bit_cast<int64_t>(boundary)),
        begin_(destination),
        top_(destination) {}

  // Keeps `root` alive and updates it.
  void visit(Noun& root) {
    ++root_count_;
    if (moves(root, boundary_)) move(root);
  }

  [[nodiscard]] bool is_minor() const { return depth_ == Depth::nursery; }
  [[nodiscard]] std::byte* top() const { return top_; }
  [[nodiscard]] size_t root_count() const { return root_count_; }

 private:
  static bool moves(Noun noun, int64_t boundary) {
    return static_cast<int64_t>(noun.word() & ~Noun::big_tag) >= boundary;
  }
  void move(Noun& root);

  Depth depth_;
  int64_t boundary_;
  std::byte* begin_;
  std::byte* top_;
  size_t root_count_ = 0;
};

}  // namespace fief
