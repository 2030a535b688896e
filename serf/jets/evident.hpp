// Finds the cores that a battery's arms would register, without running them.
#pragma once

#include <cstdint>
#include <functional>

#include "common/heap.hpp"
#include "serf/jets/clue.hpp"
#include "serf/jets/registry.hpp"

namespace fief {

// Registers a child, unless it is there already, and gives its registration.
using AddChild =
    std::function<const Registration*(Noun battery, const Clue& clue, const Registration& parent)>;

// Calls `add` for each %fast hint in `owner`'s arms whose clue and battery are constants. Where the
// arm does not show which core the parent is, it guesses `owner`: a wrong guess never matches.
// Each formula read uses up one of `steps`, and the search ends when they run out. The outcome
// depends on the battery's value alone, and not on which of its parts are shared.
void find_evident_children(Heap& heap, const Registration& owner, uint64_t& steps,
                           const AddChild& add);

}  // namespace fief
