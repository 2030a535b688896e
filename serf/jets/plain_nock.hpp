// Nock 4K, read straight off the formula: the yardstick for jets and for the compiler.
//
// It ignores hints, though it evaluates their clues, and crashes on opcode 12. It never collects,
// so what it allocates stays until the caller does (`Heap::with_scratch`). It keeps its own stack.
#pragma once

#include <cstdint>
#include <functional>

#include "common/heap.hpp"
#include "serf/jets/jet.hpp"

namespace fief {

struct PlainResult {
  enum class Kind : uint8_t { product, crash, out_of_steps };

  Kind kind;
  Noun product = {};
  uint64_t steps = 0;
};

// Gives the jet to run in place of a core's arm at axis 2, or null.
using JetFinder = std::function<const Jet*(Noun core)>;

// A step is one formula evaluated, or one limb that a jet allocates.
PlainResult plain_nock(Heap& heap, Noun subject, Noun formula, uint64_t max_steps,
                       const JetFinder& find_jet = {});

// Whether a jet's answer stands for the outcome of a run that finished.
bool agrees(JetResult jetted, const PlainResult& plain);

// `core` with the arguments of one of the jet's probes.
Noun with_probe(Heap& heap, const Jet& jet, Noun core, Noun probe);

// Calls a jet on the arguments in `core`. Declines if one is absent, or the jet has no `run`.
JetResult run_jet(Heap& heap, const Jet& jet, Noun core);

}  // namespace fief
