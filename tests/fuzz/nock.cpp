// Nock on both back ends, against each other and the reference.
//
// An input is the seed of a generated program, which runs a long way, then edits to that program,
// which can make any noun of it.
#include "common/equal.hpp"
#include "common/error.hpp"
#include "common/mug.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/nock/engines.hpp"
#include "tests/nock/generator.hpp"
#include "tests/nock/reference.hpp"

namespace fief::fuzz {
namespace {

constexpr size_t max_steps = 1000;
constexpr int round_count = 6;

Noun take_noun(Heap& heap, std::string_view& input, int depth = 0) {
  constexpr Noun hints[]{"spot"_tas, "mean"_tas, "hunk"_tas, "lose"_tas, "memo"_tas, "slog"_tas};
  const uint8_t choice = take(input);
  if (choice < 64) return Noun::direct(choice);
  if (choice < 80) return heap.cord(take_bytes(input, choice - 63));
  if (choice < 96 || depth == 32) return hints[choice % std::size(hints)];
  const Noun head = choice < 160 ? take_noun(heap, input, depth + 1) : Noun::direct(choice % 12);
  return heap.cell(head, take_noun(heap, input, depth + 1));
}

// The part at which a path ends, or meets an atom.
uint64_t take_axis(Noun noun, std::string_view& input) {
  uint64_t axis = 1;
  for (auto path = take<uint16_t>(input); path > 1 && noun.is_cell(); path /= 2) {
    axis = 2 * axis + path % 2;
    noun = path % 2 == 0 ? noun.head() : noun.tail();
  }
  return axis;
}

Noun edited(Heap& heap, Noun formula, std::string_view edits) {
  while (!edits.empty()) {
    const Noun axis = Noun::direct(take_axis(formula, edits));
    const Noun part = take(edits) % 2 == 0 ? slot(formula, take_axis(formula, edits)).value()
                                           : take_noun(heap, edits);
    formula = heap.edit(formula, axis, part).value();
  }
  return formula;
}

class Runner {
 public:
  explicit Runner(const test::Setup& setup) : engine_(setup) {}

  // The mugs of the tones of all the runs that the reference can finish.
  std::string run(uint64_t seed, std::string_view edits) {
    Heap& heap = engine_.heap;
    engine_.machine.forget_code();
    heap.collect();
    test::Generator generator(heap, engine_.registry, library_, seed);
    const Root first_payload(heap, generator.subject());
    const Noun core = heap.cell(heap.tuple(0, 0), *first_payload);
    const Root arm(heap, edited(heap, generator.formula(core, static_cast<int>(seed % 4)), edits));
    std::string tones;
    // The arm is compiled for its first subjects. Later ones break what was assumed.
    for (int round = 0; round < round_count; ++round) {
      const Noun subject =
          heap.cell(*arm, round < 3 ? *first_payload : generator.mutate(*first_payload));
      const Noun formula = round == 0 ? *arm : heap.tuple(9, 2, 0, 1);
      const auto tone = test::reference_tone(heap, engine_.registry, subject, formula, max_steps);
      if (!tone) continue;
      const Root expected(heap, *tone);
      const NockResult result = engine_.machine.mink(subject, formula, Noun());
      engine_.machine.rollback();
      if (!result.ok() || !equal(result.noun, *expected)) {
        broken_invariant(("the reference disagrees on " + untyped_text(*arm)).c_str());
      }
      tones += std::to_string(mug(result.noun)) + ' ';
    }
    return tones;
  }

 private:
  test::Engine engine_;
  test::StandInLibrary library_{engine_.heap, engine_.machine};
};

void run_nock(std::string_view input) {
  // In the order of `test::setups`: each back end, then each with a collection at every chance.
  static Runner runners[]{Runner(test::setups[0]), Runner(test::setups[1]), Runner(test::setups[2]),
                          Runner(test::setups[3])};
  Runner* pair = &runners[take(input) % 2 * 2];
  const auto seed = take<uint32_t>(input);
  ensure(pair[0].run(seed, input) == pair[1].run(seed, input), "the back ends disagree");
}

std::vector<std::string> nock_seeds() {
  std::vector<std::string> seeds;
  for (char seed = 0; seed < 32; ++seed)
    seeds.push_back({static_cast<char>(seed / 16), seed, 0, 0, 0});
  return seeds;
}

}  // namespace

const Target nock_target{run_nock, nock_seeds};

}  // namespace fief::fuzz
