// Registrations in the form that Vere calls its cold state, and writes in a rock:
//
//   cold state   list([battery hash map(payload location) list([axis map(location location)])])
//   location     [pattern name map(hook-name formula)]
//   pattern      [0 0 payload] for a root; [0 1 parent] for a core at axis 3 of a chain of such
//                cores that ends in a root; [1 axis parent] for any other
//
// A location has no battery, so it stands for every version of the core that bears its label.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "common/heap.hpp"
#include "serf/jets/clue.hpp"
#include "serf/jets/registry.hpp"

namespace fief {

// Takes every registration, oldest first.
Noun write_cold_state(Heap& heap, std::span<const Registration* const> registrations);

struct ColdLocation {
  Clue clue;
  Noun payload;       // For a root.
  size_t parent = 0;  // For any other, the index of an earlier location.
  std::vector<Noun> batteries;
};

// Throws Error for a malformed noun.
std::vector<ColdLocation> read_cold_state(Heap& heap, Noun cold_state);

}  // namespace fief
