// Random programs in the style of compiled Hoon: gates, closures, loops, edits, hints and jets.
// Each part is tried on an example subject as it is made, so that most programs run a long way.
#pragma once

#include <random>
#include <set>

#include "tests/nock/library.hpp"

namespace fief::test {

// No call here collects.
class Generator {
 public:
  Generator(Heap& heap, Registry& registry, const StandInLibrary& library, uint64_t seed);

  // Variables and gates on top of the library.
  Noun subject();
  Noun formula(Noun subject, int depth);
  // The subject with one part changed: an atom, a battery, a parent, or a cell for an atom.
  Noun mutate(Noun subject);

 private:
  size_t below(size_t bound) { return random_() % bound; }
  Noun atom();
  Noun data(int depth);
  uint64_t variable_axis(Noun subject);
  std::optional<Noun> product(Noun subject, Noun formula);
  Noun any_formula(Noun subject, int depth);
  Noun atom_formula(Noun subject, int depth);
  Noun test(Noun subject, int depth);
  Noun hinted(Noun subject, Noun body);
  Noun gate(Noun subject, int depth);
  Noun gate_call(Noun subject, int depth);
  Noun jet_call(Noun subject, int depth);
  Noun loop(Noun subject, int depth);

  Heap& heap_;
  Registry& registry_;
  const StandInLibrary& library_;
  std::mt19937_64 random_;
  std::set<uint32_t> gate_batteries_;  // By mug.
};

}  // namespace fief::test
