#pragma once

#include "common/heap.hpp"
#include "serf/jets/registry.hpp"

namespace fief {

// A boot sequence of one event, which gives this kernel in any runtime. On the way, it makes each
// of the registrations with a %fast hint.
Noun reviving_event(Heap& heap, Noun kernel, const Registry& registry);

}  // namespace fief
