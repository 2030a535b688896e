// Real Arvo, and Vere 3.5 at either end of the serf protocol.
#include "tests/king/fixture.hpp"
#include "tests/serf/fixture.hpp"

namespace fief::test {
namespace {

TEST_CASE_FIXTURE(PierFixture, "one pier goes from our serf to Vere's and back") {
  const auto vere = cached_input("vere-3.5");
  if (!vere) return;
  create();
  put("turn", "0");
  for (int turn = 1; turn <= 4; ++turn) {
    CHECK(stop().status == 0);
    restart(turn % 2 == 1 ? Words{"--serf-bin", *vere} : Words{});
    CHECK(get("turn") == std::to_string(turn - 1));
    put("turn", std::to_string(turn));
  }
}

TEST_CASE_FIXTURE(PierFixture, "Vere's king boots and restarts a ship on our serf") {
  const auto vere = runnable_vere("vere-3.5");
  if (!vere) return;
  king.emplace(isolated({*vere,
                         {"-t", "--no-dock", "--serf-bin", serf_program(), "-F", "zod", "-B",
                          source_path("pills/starter.pill"), "-c", pier}}));
  await_live();
  put("a", "1");
  client->send("[0 %ovum %d /term/1 %belt %mod %ctl %d]");
  CHECK(king->finish().status == 0);
  king.emplace(isolated({*vere, {"-t", "--serf-bin", serf_program(), pier}}));
  await_live();
  CHECK(get("a") == "1");
}

TEST_CASE_FIXTURE(PierFixture, "a real ship boots, runs threads, and comes back with its state") {
  const auto pill = cached_input("brass-417.pill");
  if (!pill) return;
  launch({"-F", "zod", "-B", *pill, "-c", pier});
  CHECK(client->ask("[0 %peel /khan]") == "[0 0 0]");
  CHECK(contains(client->ask("[0 %peek 1 %once %j %life ['~zod' ~]]"), "%atom 1]"));
  CHECK(client->ask("[0 %peek 1 %once %j %nonsense ~]") == "[0 %peek 0]");
  CHECK(client->ask("[7 %fyrd %base %hi %tape %ship ~zod]").starts_with("[7 %avow 0 %tape 104 "));
  CHECK(client->ask("[8 %fyrd %base %absent %noun %noun 0]").starts_with("[8 %avow 1 "));

  const std::string read = "[0 %peek 1 %once %cx %base /note/txt]";
  CHECK(client->ask(read) == "[0 %peek 0]");
  CHECK(client->ask("[0 %ovum %c /sync %into %$ 1 [/note/txt ~ /text/plain 5 'hello'] ~]") ==
        "[0 %news %done]");
  CHECK(contains(client->ask(read), "%hello"));
  CHECK(stop().status == 0);
  restart();
  CHECK(contains(client->ask(read), "%hello"));
  CHECK(stop().status == 0);
}

}  // namespace
}  // namespace fief::test
