// Where the profiler puts the time of programs whose costs are known.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "serf/profile/recorder.hpp"
#include "serf/profile/source_arms.hpp"
#include "tests/nock/engines.hpp"

namespace fief::test {
namespace {

using namespace std::chrono_literals;

std::string at_line(int line, const std::string& formula) {
  return fmt::format("[11 [%spot 1 /app/test/hoon [{0} 3] {0} 9] {1}]", line, formula);
}

// Counts up to `turns`. Each turn first runs `body` on [battery count subject].
std::string loop(int turns, const std::string& body) {
  return fmt::format("[8 [1 0] 8 [1 6 [5 [0 6] 1 {}] [0 6] 8 {} 9 2 10 [6 4 0 14] 0 3] 9 2 0 1]",
                     turns, body);
}

std::string increments(int count, std::string formula) {
  for (; count > 0; --count) formula = fmt::format("[4 {}]", formula);
  return formula;
}

// Runs the formula until the profile has this much time in it.
CallTree sample(const Setup& setup, const std::string& formula, Nanoseconds wanted) {
  Engine engine(setup);
  const Root code(engine.heap, engine.parse(formula));
  CallTree tree;
  const Recorder recorder(engine.machine, tree, 200us);
  for (Nanoseconds total{}; total < wanted;) {
    REQUIRE(engine.machine.nock(Noun(), *code).ok());
    total = {};
    for (const CallTree::Node& node : tree.nodes()) total += node.own_time;
  }
  return tree;
}

std::map<uint32_t, Nanoseconds> own_time_by_line(const CallTree& tree) {
  std::map<uint32_t, Nanoseconds> times;
  for (const CallTree::Node& node : tree.nodes()) {
    times[tree.frames()[node.frame].line] += node.own_time;
  }
  return times;
}

TEST_CASE("time goes to the lines that take it, on both back ends") {
  const auto work = [](int line, int turns) {
    return loop(turns, at_line(line, increments(40, "[0 6]")));
  };
  for (const Setup& setup : std::span(setups).first(2)) {
    INFO(std::string(setup.name));
    auto times = own_time_by_line(
        sample(setup, fmt::format("[{} {}]", work(10, 400'000), work(20, 40'000)), 300ms));
    CHECK(times[10] > 3 * times[20]);
    CHECK(times[20] > 0ns);
  }
}

TEST_CASE("a caller's time does not go to the arm that it calls next") {
  if (default_backend() != Backend::native) return;
  // The callee's formula is not a constant, so it is not inlined, and each call polls.
  const std::string callee = at_line(20, "[4 0 1]");
  const std::string body = at_line(10, fmt::format("[4 2 {} 0 14]", increments(200, "[0 6]")));
  const std::string formula =
      fmt::format("[7 [1 {}] 8 [6 [3 0 1] [0 1] 1 0] {}]", callee, loop(100'000, body));
  auto times = own_time_by_line(sample(setups[0], formula, 300ms));
  CHECK(times[10] > 3 * times[20]);
}

TEST_CASE("a stack a million calls deep is sampled, and kept short") {
  // Two arms call each other, and neither in tail position.
  const auto arm = [](int other) {
    return fmt::format("[6 [5 [0 3] 1 1.000.000] [1 0] 4 9 {} 10 [3 4 0 3] 0 1]", other);
  };
  const CallTree tree = sample(setups[0], fmt::format("[9 4 1 [{} {}] 0]", arm(5), arm(4)), 100ms);
  std::vector<size_t> depths{0};
  for (const CallTree::Node& node : std::span(tree.nodes()).subspan(1)) {
    depths.push_back(depths[node.parent] + 1);
  }
  CHECK(std::ranges::max(depths) < 1000);
}

TEST_CASE("a line is in the innermost arm that is indented less") {
  const SourceArms arms(
      "|%\n++  outer\n  |=  a=@\n  =<  inner\n  |%\n  ++  inner  a\r\n::  a note\n    b\n  --\n"
      "+$  mold  @\n--\n");
  const auto name_at = [&](uint64_t line) { return arms.at(line).name; };
  CHECK(name_at(1).empty());
  CHECK(name_at(4) == "+outer");
  CHECK(name_at(8) == "+inner:outer");
  CHECK(arms.at(8).line == 6);
  CHECK(name_at(9) == "+outer");
  CHECK(name_at(10) == "+mold");
  CHECK(name_at(99).empty());
}

}  // namespace
}  // namespace fief::test
