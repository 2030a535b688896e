// Walks over nouns as they lie in memory, meeting each cell and big atom once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "common/noun.hpp"
#include "common/noun_numbering.hpp"
#include "common/work_stack.hpp"

namespace fief {

// Nouns must not move while a census is in use.
class Census {
 public:
  // What lies below `floor` is left out.
  explicit Census(const std::byte* floor = nullptr) : floor_(std::bit_cast<uint64_t>(floor)) {}

  // Shows `visit` each cell of `noun` that no earlier call met, and gives the bytes newly met.
  template <typename Visit>
  uint64_t walk(Noun noun, Visit visit) {
    uint64_t bytes = 0;
    WorkStack<Noun> tails;
    for (;;) {
      if (!noun.is_direct() && (noun.word() & ~Noun::big_tag) >= floor_ && meet(noun)) {
        if (noun.is_cell()) {
          bytes += sizeof(Cell);
          visit(*noun.cell());
          tails.push(noun.tail());
          noun = noun.head();
          continue;
        }
        bytes += sizeof(BigAtom) + sizeof(uint64_t) * noun.big()->size;
      }
      if (tails.empty()) return bytes;
      noun = tails.pop();
    }
  }

  uint64_t measure(Noun noun) {
    return walk(noun, [](Cell&) {});
  }

 private:
  bool meet(Noun indirect) { return std::exchange(met_[indirect], 1) == 0; }

  uint64_t floor_;
  AddressNumbers met_;
};

// Makes all equal parts of `roots` one, in place. They must all lie in a single space of the heap.
void meld(std::span<Noun> roots);

}  // namespace fief
