// How commands talk to a pier.
#pragma once

#include <filesystem>

#include "common/heap.hpp"

namespace fief {

// Sends a request, given without its id, to a running ship. Gives the reply without its id. Throws
// Error if there is no ship, or if it refuses the request.
Noun ask_ship(Heap& heap, const std::filesystem::path& pier, Noun request);

// The answer of a pier's serf to [%quiz topic argument]. If the pier is stopped, this starts a
// serf.
Noun ask_serf(Heap& heap, const std::filesystem::path& pier, Noun topic, Noun argument);

}  // namespace fief
