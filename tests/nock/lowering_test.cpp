// The IR that the usual patterns of Hoon become.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/nock/engines.hpp"
#include "tests/nock/library.hpp"

namespace fief::test {
namespace {

// Calls a gate on top of the library, and gives the IR of the last unit to be compiled.
// In `body`, {0} is the formula for the gate +add, and {1} that for +lth.
std::string last_ir(std::string_view body, std::string_view sample) {
  std::string last;
  Engine engine(setups[0], {.on_compile = [&](auto, std::string_view ir) { last = ir; }});
  const StandInLibrary library(engine.heap, engine.machine);
  const auto gate_for = [&](std::string_view label) {
    return decimal_text(library.gate_formula(*find_jet(label), 7));
  };
  const Noun battery =
      engine.parse(fmt::format(fmt::runtime(body), gate_for("one/add"), gate_for("one/lth")));
  const Noun gate = engine.heap.tuple(battery, 0, library.core());
  REQUIRE(engine.machine.slam(gate, engine.parse(sample)).ok());
  return "\n" + last;
}

TEST_CASE("a call to a jetted gate is the jet alone") {
  CHECK(last_ir("[8 {0} 9 2 10 [6 [0 14] 1 5] 0 2]", "1") == R"(
r1 = jet one/add r0 5
give r1
)");
}

TEST_CASE("a gate that is built and called is inlined, with no core") {
  CHECK(last_ir("[8 [8 [1 0] [1 4 4 0 6] 0 1] 9 2 10 [6 0 14] 0 2]", "1") == R"(
r1 = increment r0
r2 = increment r1
give r2
)");
}

TEST_CASE("a loop keeps its variables in registers, and trace hints add nothing to it") {
  const std::string test = "[8 {1} 9 2 10 [6 [0 28] 0 29] 0 2]";
  const std::string again = "9 2 10 [12 4 0 12] 0 1";
  const std::string expected = R"(
r2 = jet one/lth r0 r1
if_same r2 0 else L1
r3 = increment r0
loop r3 r1
label L1
give r0
)";
  CHECK(last_ir("[6 " + test + " [" + again + "] 0 12]", "[0 9]") == expected);
  CHECK(last_ir("[11 [%spot 1 1] 6 [11 [%mean [1 2] 0 1] " + test + "] [11 [%spot 1 3] " + again +
                    "] 0 12]",
                "[0 9]") == expected);
}

}  // namespace
}  // namespace fief::test
