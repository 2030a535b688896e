// Running the start of a formula directly, to save compiling one that may never be seen again.
// Kernels build a formula around each sample that they apply.
#pragma once

#include "common/heap.hpp"

namespace fief {

struct Remainder {
  Noun subject;
  Noun formula;
};

// The work that is left of *[subject formula] once its leading steps that make no call are done.
Remainder run_simple_steps(Heap& heap, Noun subject, Noun formula);

}  // namespace fief
