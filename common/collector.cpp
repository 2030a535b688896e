#include "common/collector.hpp"

#include <cstring>

#include "common/work_stack.hpp"

namespace fief {

// Copies depth first, so that a noun's parts end up beside it. A moved noun's header becomes the
// complement of its new word. That sets the top bit, which no 31-bit mug does.
void Collector::move(Noun& root) {
  const auto* address = std::bit_cast<const std::byte*>(root.word() & ~Noun::big_tag);
  if (address >= begin_ && address < top_) return;  // This root was shown twice.

  const int64_t boundary = boundary_;
  std::byte* top = top_;
  WorkStack<Noun*> pending;
  Noun* place = &root;
  for (;;) {
    const Noun noun = *place;
    auto* from = std::bit_cast<std::byte*>(noun.word() & ~Noun::big_tag);
    int64_t header = 0;
    std::memcpy(&header, from, sizeof header);
    Noun* next = nullptr;
    if (header < 0) {
      *place = Noun::from_word(~header);
    } else {
      if (noun.is_cell()) {
        auto* copy = reinterpret_cast<Cell*>(top);
        const Cell original = *noun.cell();
        *copy = original;
        top += sizeof(Cell);
        *place = Noun::of(copy);
        if (moves(original.tail, boundary)) next = &copy->tail;
        if (moves(original.head, boundary)) {
          if (next != nullptr) pending.push(next);
          next = &copy->head;
        }
      } else {
        const size_t size = sizeof(BigAtom) + sizeof(uint64_t) * noun.big()->size;
        std::memcpy(top, from, size);
        *place = Noun::of(reinterpret_cast<BigAtom*>(top));
        top += size;
      }
      const uint64_t forward = ~place->word();
      std::memcpy(from, &forward, sizeof forward);
    }
    if (next == nullptr) {
      if (pending.empty()) break;
      next = pending.pop();
    }
    place = next;
  }
  top_ = top;
}

}  // namespace fief
