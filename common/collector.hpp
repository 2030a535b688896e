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
  static std::byte* address_of(Noun noun) {
    return std::bit_cast<std::byte*>(noun.word() & ~Noun::big_tag);
  }
  static size_t size_of(const BigAtom& atom) { return sizeof atom + sizeof(uint64_t) * atom.size; }

  // A copied noun's header becomes the complement of its new word. That sets the top bit, which
  // no 31-bit mug does. This updates `place` if its noun has been copied.
  static bool follow(Noun& place);

  const int64_t boundary_;

 private:
  virtual void handle(Noun& root) = 0;

  bool is_minor_;
  size_t root_count_ = 0;
};

// Copies what it reaches to `destination`, depth first, so that a noun's parts end up beside it.
class Copier final : public Collector {
 public:
  Copier(const std::byte* boundary, bool is_minor, std::byte* destination)
      : Collector(boundary, is_minor), top_(destination) {}

  [[nodiscard]] std::byte* top() const { return top_; }

 private:
  void handle(Noun& root) override;

  std::byte* top_;
};

// Slides the live nouns between `begin` and `end` down over the dead ones, and gives the new end.
// It needs no second space, and keeps their order. `trace_roots` is called twice.
std::byte* compact(std::byte* begin, std::byte* end,
                   const std::function<void(Collector&)>& trace_roots);

}  // namespace fief
