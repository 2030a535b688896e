#include "tests/jets/properties.hpp"

#include <doctest/doctest.h>

#include <new>
#include <random>

#include "common/equal.hpp"
#include "serf/jets/atoms.hpp"
#include "serf/jets/checker.hpp"

namespace fief::test {
namespace {

constexpr uint64_t steps_per_jet = 1'500'000;
constexpr int max_rounds = 200;

class Mutator {
 public:
  explicit Mutator(Heap& heap) : heap_(heap) {}

  uint64_t below(uint64_t limit) { return random_() % limit; }

  // `noun` with one part replaced.
  Noun mutate(Noun noun) {
    uint64_t axis = 1;
    for (Noun part = noun; part.is_cell() && below(8) != 0; part = slot(noun, axis).value()) {
      axis = 2 * axis + below(2);
    }
    const Noun part = below(6) == 0 ? heap_.cell(boundary(), boundary()) : boundary();
    return heap_.edit(noun, Noun::direct(axis), part).value();
  }

 private:
  // As a count or a bloq, each is either small or more than any machine could hold.
  Noun boundary() {
    constexpr uint64_t small[] = {0, 0,  1,  2,  3,   5,   6,   7,   8,
                                  9, 63, 64, 65, 127, 128, 129, 255, 256};
    if (below(2) == 0) return Noun::direct(small[below(std::size(small))]);
    constexpr uint64_t widths[] = {62, 63, 64, 65, 127, 128, 129, 192, 256, 512};
    const uint64_t width = widths[below(std::size(widths))];
    std::vector<uint64_t> limbs(width / 64 + 1, below(3) == 0 ? random_() : UINT64_MAX);
    limbs.back() = low_bits(limbs.back(), width % 64);
    Noun atom = heap_.atom(limbs);
    for (uint64_t more = below(3); more > 0; --more) atom = heap_.increment(atom);
    return atom;
  }

  Heap& heap_;
  std::mt19937_64 random_{1};
};

// The differences from a recent kernel's Hoon that docs/jets.md lists.
bool is_departure(Heap& heap, const Jet& jet, JetResult jetted, const PlainResult& plain) {
  if (jet.departure.empty() || jetted.kind != JetResult::Kind::product) return false;
  if (jet.label.starts_with("one/two/tri/r")) {
    return jetted.noun.is_atom() && equal(heap.increment(jetted.noun), plain.product);
  }
  return jet.label.starts_with("one/two/tri/qua/pen/hex/");
}

// Gives how many samples the Nock finished.
int compare_jet(Library& library, const Jet& jet, Noun gate, Mutator& mutator) {
  Heap& heap = library.heap;
  const JetFinder other_jets = [&](Noun core) -> const Jet* {
    const Registration* found = library.registry.find(core);
    return found != nullptr && found->claimed != &jet ? library.registry.bind(*found, core)
                                                      : nullptr;
  };
  const std::vector<Noun> probes = probes_of(heap, jet);
  uint64_t spent = 0;
  uint64_t budget = 20'000;
  int finished = 0;
  for (int round = 0; round < max_rounds && spent < steps_per_jet; ++round) {
    Noun core = with_probe(heap, jet, gate, probes[mutator.below(probes.size())]);
    // The first round only finds out how slow the Nock is.
    for (uint64_t edits = round == 0 ? 0 : 1 + mutator.below(2); edits > 0; --edits) {
      const uint64_t axis = jet.axes[mutator.below(jet.axes.size() - jet.unprobed_axes)];
      core = heap.edit(core, Noun::direct(axis), mutator.mutate(slot(core, axis).value())).value();
    }
    try {
      const JetResult jetted = run_jet(heap, jet, core);
      if (jetted.kind == JetResult::Kind::decline) continue;
      const PlainResult plain =
          plain_nock(heap, core, core.head(), round == 0 ? steps_per_jet / 3 : budget, other_jets);
      spent += plain.steps;
      if (plain.kind == PlainResult::Kind::out_of_steps) continue;
      budget = round == 0 ? std::max(budget, 3 * plain.steps) : budget;
      ++finished;
      if (agrees(jetted, plain) || is_departure(heap, jet, jetted, plain)) continue;
      FAIL_CHECK(difference_text(jet, core, jetted, plain));
      break;
    } catch (const std::bad_alloc&) {
      continue;  // The product is vast, or the Hoon makes something vast on the way.
    }
  }
  return finished;
}

}  // namespace

void compare_near_probes(Library& library) {
  Mutator mutator(library.heap);
  int finished = 0;
  for (const Jet& jet : all_jets()) {
    const Noun gate = jet.run != nullptr ? library.example(jet) : Noun{};
    if (gate.is_zero()) continue;
    library.heap.with_scratch([&] { finished += compare_jet(library, jet, gate, mutator); });
  }
  CHECK(finished > 10'000);
}

void refuse_impostors(Library& library) {
  Heap& heap = library.heap;
  for (const Jet& jet : all_jets()) {
    // The caches run the arm's own Nock in any case.
    const Noun gate = jet.probes.empty() ? Noun{} : library.example(jet);
    if (gate.is_zero()) continue;
    library.machine.commit();
    const Registration& real = *library.registry.find(gate);
    for (const Noun battery : {heap.tuple(1, 42), heap.tuple(0, 0), heap.tuple(1, 0)}) {
      const Noun impostor = heap.cell(battery, gate.tail());
      const Registration* claim = library.registry.declare(
          impostor, heap.tuple(real.name, heap.tuple(0, real.parent_axis), 0));
      REQUIRE(claim->claimed == &jet);
      CHECK_MESSAGE(library.registry.bind(*claim, impostor) == nullptr, jet.label);
      library.machine.rollback();
    }
  }
}

}  // namespace fief::test
