// Lists of cards in which %mor holds another such list, as Dill's blits and the dojo's effects do.
#pragma once

#include "common/noun.hpp"
#include "common/work_stack.hpp"

namespace fief {

// Shows `visit` the tag and data of each card, in order. It passes over what is not a card.
template <typename Visit>
void for_each_nested(Noun list, Visit visit) {
  WorkStack<Noun> lists;
  for (lists.push(list); !lists.empty();) {
    Noun first, rest, tag, data;
    if (!unpack(lists.pop(), first, rest)) continue;
    lists.push(rest);
    if (!unpack(first, tag, data)) continue;
    if (tag.is("mor"_tas) && data.is_cell()) {
      lists.push(data);
    } else {
      visit(tag, data);
    }
  }
}

}  // namespace fief
