// Hoon's orders on nouns. Each is true for equal nouns.
#pragma once

#include "common/equal.hpp"
#include "common/mug.hpp"
#include "serf/jets/atoms.hpp"

namespace fief::jets {

// Atoms before cells, and cells by their first part that differs.
template <typename AtomOrder>
bool is_in_order(Noun a, Noun b, AtomOrder is_before) {
  if (a.is_atom() && b.is_atom()) return !is_before(b, a);
  // Mugs make `equal` fail at once; without them, each level would search down to the difference.
  if (mug(a) == mug(b) && equal(a, b)) return true;
  while (a.is_cell() && b.is_cell()) {
    const bool same_head = equal(a.head(), b.head());
    a = same_head ? a.tail() : a.head();
    b = same_head ? b.tail() : b.head();
  }
  return a.is_atom() && (b.is_cell() || is_before(a, b));
}

inline bool dor(Noun a, Noun b) {
  return is_in_order(a, b, [](Noun left, Noun right) { return compare(left, right) < 0; });
}

// The order of a treap's keys.
inline bool gor(Noun a, Noun b) {
  const uint32_t left = mug(a);
  const uint32_t right = mug(b);
  return left == right ? dor(a, b) : left < right;
}

// The order of its priorities.
inline bool mor(Noun a, Noun b) {
  const uint32_t left = mug_of_mug(mug(a));
  const uint32_t right = mug_of_mug(mug(b));
  return left == right ? dor(a, b) : left < right;
}

// Hoon's map of some [key value] pairs, which this reorders. The last pair with each key wins.
Noun to_map(Heap& heap, std::span<Noun> pairs);

}  // namespace fief::jets
