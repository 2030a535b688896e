// +mink with no scry, read straight off the formula. It shares nothing with the compiler.
#pragma once

#include <optional>
#include <vector>

#include "serf/jets/registry.hpp"

namespace fief::test {

// Gives the tone, or nothing if that takes more than `max_steps`, which also bounds its recursion.
// It runs the jets that `registry` binds, but gives nothing for a nested +mink. It never collects.
std::optional<Noun> reference_tone(Heap& heap, Registry& registry, Noun subject, Noun formula,
                                   size_t max_steps);

}  // namespace fief::test
