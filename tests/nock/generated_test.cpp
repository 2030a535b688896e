// Generated programs give the same product, or the same trace, as a plain evaluator. Each is run
// until it is compiled for its subject, and then on subjects that break what was assumed.
#include <doctest/doctest.h>

#include <cstdlib>

#include "common/equal.hpp"
#include "tests/nock/engines.hpp"
#include "tests/nock/generator.hpp"
#include "tests/nock/reference.hpp"

namespace fief::test {
namespace {

constexpr size_t max_steps = 5000;

TEST_CASE("generated programs agree with the reference") {
  // For a longer search than the suite has time for.
  const char* wanted = std::getenv("FIEF_PROGRAM_COUNT");
  const uint64_t program_count = wanted != nullptr ? std::stoull(wanted) : 1200;
  uint64_t seed = 0;
  for (const Setup& setup : setups) {
    Engine engine(setup);
    Heap& heap = engine.heap;
    const StandInLibrary library(heap, engine.machine);
    size_t outcomes[3] = {};
    for (uint64_t program = 0; program < program_count; ++program) {
      Generator generator(heap, engine.registry, library, ++seed);
      const Root first_subject(heap, generator.subject());
      // As an arm, the program is compiled for its subject's shape.
      const Root core(heap, heap.cell(heap.tuple(0, 0), *first_subject));
      const Root arm(heap, generator.formula(*core, 2 + static_cast<int>(seed % 4)));
      // Some run until they have crashed often enough to be compiled again.
      for (int round = 0; round < (program % 50 == 0 ? 200 : 8); ++round) {
        const Noun payload = round < 2 ? *first_subject : generator.mutate(*first_subject);
        const Noun subject = heap.cell(*arm, payload);
        // A copy of the arm is new to the machine, so it is walked instead.
        const Noun formula =
            round % 4 == 3 ? heap.cell(arm->head(), arm->tail()) : heap.tuple(9, 2, 0, 1);
        const auto tone = reference_tone(heap, engine.registry, subject, formula, max_steps);
        if (!tone) continue;
        ++outcomes[tone->head().value()];
        const Root expected(heap, *tone);
        const NockResult result = engine.machine.mink(subject, formula, Noun());
        engine.machine.rollback();
        if (result.ok() && equal(result.noun, *expected)) continue;
        FAIL(std::string(setup.name), ", seed ", seed, ", round ", round, ": ", untyped_text(*arm));
      }
    }
    // Both kinds of outcome are well covered.
    CHECK(outcomes[0] > 3 * program_count);
    CHECK(outcomes[2] > program_count / 2);
  }
}

}  // namespace
}  // namespace fief::test
