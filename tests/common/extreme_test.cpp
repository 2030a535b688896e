#include <doctest/doctest.h>

#include "common/equal.hpp"
#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/mug.hpp"
#include "common/noun_text.hpp"
#include "common/tank.hpp"
#include "tests/common/extreme_nouns.hpp"

namespace fief::test {
namespace {

TEST_CASE("a list nested ten million deep goes through jam, text and the collector") {
  Heap heap;
  const Root deep(heap, nested_list(heap));
  const Root copy(heap, parse_noun(heap, decimal_text(cue(heap, jam(*deep)))));
  heap.collect(Depth::old);
  CHECK(mug(*copy) == mug(*deep));
  CHECK(equal(*copy, *deep));
  CHECK(layout_tank(*deep).size() == 1);
}

TEST_CASE("a small jam with a vast tree is compared and hashed, and its text is refused") {
  Heap heap;
  const std::string jammed = jam(doubled(heap));
  CHECK(jammed.size() < 1000);
  const Noun vast = cue(heap, jammed);
  CHECK(mug(vast) == mug(doubled(heap)));
  CHECK(equal(vast, doubled(heap)));
  CHECK_FALSE(equal(vast, heap.cell(vast.head(), doubled(heap, 199, Noun()))));
  CHECK_THROWS_AS(untyped_text(vast), Error);

  // Few cells can repeat a large atom.
  const Noun atom = heap.cord(std::string(1 << 20, 'a'));
  Noun repeats = atom;
  for (int count = 0; count < 2000; ++count) repeats = heap.cell(repeats, atom);
  CHECK_THROWS_AS(decimal_text(repeats), Error);

  Noun tank = "leaf"_tas;
  for (int depth = 0; depth < 200; ++depth) {
    tank = heap.tuple("rose", heap.tuple(0, 0, 0), tank, tank, 0);
  }
  CHECK(layout_tank(tank).back().ends_with("..."));
}

}  // namespace
}  // namespace fief::test
