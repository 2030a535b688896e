// What must hold of every jet, whatever it computes.
#pragma once

#include "tests/jets/library.hpp"

namespace fief::test {

// Each jet agrees with its Nock on samples near its probes: with atoms at the boundaries of words,
// with vast counts, and with parts of the wrong shape.
void compare_near_probes(Library& library);

// A gate that takes a jet's label, and gives 42 or crashes, does not get the jet.
void refuse_impostors(Library& library);

}  // namespace fief::test
