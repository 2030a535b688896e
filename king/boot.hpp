// What the king tells a kernel about itself and the ship: at the first boot, and at every start.
#pragma once

#include <string>
#include <string_view>

#include "common/heap.hpp"
#include "king/segment.hpp"

namespace fief {

// The first events of a fake ship. Throws an Error, naming the pill, if `pill` is not one.
Batch boot_sequence(Heap& heap, std::string_view pill, const std::string& pill_name, Noun ship,
                    bool is_verbose);

// A knot that differs from one start to the next.
std::string instance_knot();

// Ova for Arvo itself.
Noun arvo_ovum(Heap& heap, Noun card);
Noun version_ovum(Heap& heap);
Noun entropy_ovum(Heap& heap);
Noun verbosity_ovum(Heap& heap, bool is_verbose);

}  // namespace fief
