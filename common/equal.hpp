// Structural equality.
//
// It remembers what it proves: where two parts are equal but built apart, both parents are made
// to point at the one with the lower address. Older spaces lie lower (heap.hpp), so this never
// makes an old noun point at a younger one. Both nouns must belong to the same heap.
#pragma once

#include "common/noun.hpp"

namespace fief {

// Requires two different words, neither of them direct.
bool equal_indirect(Noun left, Noun right);

inline bool equal(Noun left, Noun right) {
  if (left.is(right)) return true;
  return !left.is_direct() && !right.is_direct() && equal_indirect(left, right);
}

}  // namespace fief
