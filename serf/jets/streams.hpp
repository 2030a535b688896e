// The samples of the bytestream library, and of zlib's.
#pragma once

#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"

namespace fief::jets {

// A number that is exact, and safe to add to another.
struct Index : Count {
  using Count::Count;
  static bool fits(Noun noun) { return noun.is_direct() && noun.value() < endless; }
};

// [length atom]. The bytes past the atom's end are zeros.
struct Octs : Noun {
  static bool fits(Noun noun) { return is_two_atoms(noun) && Index::fits(noun.head()); }
  explicit Octs(Noun noun) : Noun(noun), length(noun.head().value()), atom(noun.tail()) {}

  uint64_t length;
  Noun atom;
};

// [position octs]
struct Stream : Noun {
  static bool fits(Noun noun) {
    return noun.is_cell() && Index::fits(noun.head()) && Octs::fits(noun.tail());
  }
  explicit Stream(Noun noun) : Noun(noun), position(noun.head().value()), octs(noun.tail()) {}

  [[nodiscard]] bool has(uint64_t count) const { return position + count <= octs.length; }
  [[nodiscard]] Noun at(Heap& heap, uint64_t other) const {
    return heap.cell(Noun::direct(other), octs);
  }

  uint64_t position;
  Octs octs;
};

}  // namespace fief::jets
