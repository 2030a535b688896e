// `king jets`, the checking mode and binding by probes, in real processes.
#include <doctest/doctest.h>

#include <regex>

#include "tests/king/fixture.hpp"

namespace fief::test {
namespace {

// Counts up to its sample's predecessor.
const std::string decrement =
    "[6 [5 [1 0] 0 6] [0 0] 8 [1 0] 8 [1 6 [5 [0 30] 4 0 6] [0 6] 9 2 10 [6 4 0 6] 0 1] 9 2 0 1]";

// A formula that names a gate under the root a50, and calls it.
std::string call(const std::string& name, const std::string& battery, uint64_t sample) {
  return "[7 [11 [%fast 1 [%a 50] [1 0] 0] 1 [0 3] 50] 9 2 11 [%fast 1 " + name + " [0 7] 0] [1 " +
         battery + "] [1 " + std::to_string(sample) + "] 0 1]";
}

bool has(const std::string& text, const char* pattern) {
  return std::regex_search(text, std::regex(pattern));
}

std::string report(const std::filesystem::path& pier) {
  const Exit exit = run_king({"jets", pier});
  REQUIRE_MESSAGE(exit.status == 0, exit.errors);
  return exit.output;
}

TEST_CASE_FIXTURE(Obedient, "the report says what is bound, refused and hot, running or stopped") {
  const auto compute = [this](const std::string& formula) {
    start("[8 " + formula + " [1 0] 0 3]");
    REQUIRE(has(client->receive(), "%done"));
  };
  compute(call("%dec", decrement, 5));
  compute(call("%bex", "[1 42]", 5));
  wait_until([&] {
    compute(call("%slow", "[7 [0 1] " + decrement + "]", 20'000'000));
    return has(report(pier), "% +a50/slow");
  });
  const std::string running = report(pier);
  INFO(running);
  CHECK(has(running, "Bound:\n  a50/dec +passed its probes\n"));
  CHECK(has(running, "Refused:\n  a50/bex +its Nock disagrees with the jet on 0\n"));
  CHECK(has(running, "a50/slow +no jet has this label\n"));
  REQUIRE(stop().status == 0);
  CHECK(report(pier) == running);
}

TEST_CASE("the checking mode reports a jet that differs from its Nock, and only that") {
  const auto check = [](uint64_t sample) {
    const std::string sly = "[6 [5 [1 77] 0 6] [1 5] " + decrement + "]";
    return run({king_program(), {"nock"}, {"FIEF_CHECK_JETS=1"}},
               "[0 " + call("%dec", sly, sample) + "]");
  };
  const Exit differing = check(77);
  CHECK(differing.output == "76\n");
  CHECK(has(differing.errors, "one/dec differs on 77: the jet gives 76, and the Nock gives 5"));
  for (const uint64_t sample : {uint64_t{78}, uint64_t{1} << 40}) {
    const Exit agreeing = check(sample);
    CHECK(agreeing.output == std::to_string(sample - 1) + "\n");
    CHECK(agreeing.errors.empty());
  }
}

TEST_CASE("with no known identities, a ship replays its boot with the same mugs") {
  const auto pill = cached_input("brass-409.pill");
  if (!pill) return;
  const TempDir folder;
  const std::filesystem::path pier = folder.path() / "zod";
  REQUIRE(run_king({"-F", "zod", "-B", *pill, "-c", pier, "-t", "-x", "-L"}).status == 0);
  CHECK(has(report(pier), "k136/one/add +known identity"));

  std::filesystem::remove_all(pier / ".fief/serfs");
  const Exit replay = run({king_program(), {"play", pier}, {"FIEF_PROBE_JETS=1"}});
  REQUIRE_MESSAGE(replay.status == 0, replay.errors);
  const std::string probed = report(pier);
  CHECK(has(probed, "k136/one/add +passed its probes"));
  CHECK(has(probed, "ut/mint +too costly to probe in full; its ancestors passed"));
  CHECK(has(probed, "Refused: none"));
}

}  // namespace
}  // namespace fief::test
