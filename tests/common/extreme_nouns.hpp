// Nouns that break any code that recurses, or that walks a noun as a tree.
#pragma once

#include "common/heap.hpp"

namespace fief::test {

inline constexpr size_t extreme_depth = 10'000'000;

// ~[~[~[... ~]]]
inline Noun nested_list(Heap& heap, size_t depth = extreme_depth) {
  Noun noun;
  while (depth-- > 0) noun = heap.cell(noun, Noun());
  return noun;
}

// A tree with 2^depth leaves, whose jam takes a few bytes for each level.
inline Noun doubled(Heap& heap, size_t depth = 200, Noun leaf = Noun::direct(1)) {
  while (depth-- > 0) leaf = heap.cell(leaf, leaf);
  return leaf;
}

}  // namespace fief::test
