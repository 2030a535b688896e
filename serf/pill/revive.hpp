#pragma once

#include "common/heap.hpp"

namespace fief {

// A boot sequence of one event, which gives any runtime the kernel in a rock. It registers the
// rock's jets as it goes, with a %fast hint for each. Throws Error if the noun is no rock.
Noun reviving_event(Heap& heap, Noun rock);

}  // namespace fief
