#include "common/equal.hpp"

#include <algorithm>

#include "common/mug.hpp"
#include "common/work_stack.hpp"

namespace fief {
namespace {

bool equal_big(BigAtom* left, BigAtom* right) {
  return left->size == right->size &&
         std::equal(left->limbs(), left->limbs() + left->size, right->limbs());
}

// Writes only the side that changes, so that the other's page stays clean.
void share(Noun& left, Noun& right) {
  if (left.word() < right.word()) {
    right = left;
  } else {
    left = right;
  }
}

}  // namespace

bool equal_indirect(Noun left, Noun right) {
  // The two places being compared. Those of every enclosing pair of cells wait on the stack.
  struct Places {
    Noun* left;
    Noun* right;
  };
  WorkStack<Places> enclosing;
  Places at{&left, &right};
  for (;;) {
    const Noun a = *at.left;
    const Noun b = *at.right;
    if (((a.word() ^ b.word()) | (a.word() & ~Noun::big_tag)) >= Noun::big_tag) return false;
    const uint32_t mug_a = cached_mug(a);
    const uint32_t mug_b = cached_mug(b);
    if (mug_a != mug_b && mug_a != 0 && mug_b != 0) return false;
    if (a.is_big()) {
      if (!equal_big(a.big(), b.big())) return false;
    } else if (!a.head().is(b.head())) {
      enclosing.push(at);
      at = {&a.cell()->head, &b.cell()->head};
      continue;
    } else if (!a.tail().is(b.tail())) {
      enclosing.push(at);
      at = {&a.cell()->tail, &b.cell()->tail};
      continue;
    }
    if (enclosing.empty()) return true;
    // Once shared, this part no longer holds up its parents, which are compared again.
    share(*at.left, *at.right);
    at = enclosing.pop();
  }
}

}  // namespace fief
