// The starter kernel on a real serf, with the test as its king and its clock.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <map>
#include <random>

#include "common/aura.hpp"
#include "common/jam.hpp"
#include "common/noun_text.hpp"
#include "common/protocol.hpp"
#include "tests/serf/serf_process.hpp"
#include "tests/support.hpp"

namespace fief {
namespace {

struct Starter {
  Starter() {
    const Noun pill = cue(heap, read_file(test::source_path("pills/starter.pill")));
    const Noun played = serf.ask(heap.tuple("play", 1, slot(pill, 14).value()));
    REQUIRE(slot(played, 6)->is("done"_tas));
  }

  // The effects of an event, or `bail`.
  std::string poke(std::string_view ovum, uint64_t seconds = 0) {
    const Noun job = heap.cell(date_atom(heap, Date{seconds} << 64), parse_noun(heap, ovum));
    const Noun reply = serf.ask(heap.tuple("work", 0, job));
    return slot(reply, 6)->is("done"_tas) ? untyped_text(slot(reply, 31).value()) : "bail";
  }

  std::string store(std::string_view card, uint64_t seconds = 0) {
    return poke(fmt::format("[[%$ %store ~] {}]", card), seconds);
  }

  std::string peek(std::string_view path, std::string_view gang = "[~ ~]") {
    const Noun writ = parse_noun(heap, fmt::format("[%peek 0 {} 0 {}]", gang, path));
    return untyped_text(slot(serf.ask(writ), 7).value());
  }

  std::string text(std::string_view noun) { return untyped_text(parse_noun(heap, noun)); }

  test::TempDir pier;
  Heap heap;
  test::SerfProcess serf{heap, {test::build_path("bin/serf"), SerfArguments{pier.path()}.words()}};
};

TEST_CASE_FIXTURE(Starter, "the store behaves as a map") {
  std::mt19937_64 random(1);
  std::map<uint64_t, int> model;
  for (int step = 0; step < 3000; ++step) {
    const uint64_t key = random() % 400 * 0x00a3'0000'0000'0001;
    if (random() % 3000 < static_cast<uint64_t>(step)) {
      REQUIRE(store(fmt::format("%del {}", key)) == "0");
      model.erase(key);
    } else {
      REQUIRE(store(fmt::format("%put {} [{} 7]", key, step)) == "0");
      model[key] = step;
    }
    if (step % 100 != 0) continue;
    std::string keys;
    for (const auto& [present, value] : model) {
      keys += fmt::format("{} ", present);
      REQUIRE(peek(fmt::format("[%store {} ~]", present)) == fmt::format("[0 %noun {} 7]", value));
    }
    REQUIRE(peek("/keys") == text("[~ %noun " + keys + "~]"));
  }
  CHECK(peek("/store/absent") == "0");
  CHECK(peek("/keys", "~") == "0");
}

TEST_CASE_FIXTURE(Starter, "a bad request is refused, and so is its %crud") {
  for (const char* card : {"%put [1 2] 3", "%put 1", "%del 1 2", "%get 1", "%wait 1 %get 1"}) {
    CHECK_MESSAGE(store(card) == "bail", card);
  }
  CHECK(poke("[[%$ %stor ~] %put 1 2]") == "bail");
  CHECK(peek("/keys") == "[0 %noun 0]");
}

TEST_CASE_FIXTURE(Starter, "timers fire in order, and not before their time") {
  const std::string at_110 = text("~[[/behn %doze ~ 0x6e.0000.0000.0000.0000]]");
  const std::string at_120 = text("~[[/behn %doze ~ 0x78.0000.0000.0000.0000]]");
  CHECK(store("%wait 20 %del %key", 100) == at_120);
  CHECK(store("%wait 10 %put %key 1", 100) == at_110);
  CHECK(store("%wait 10 %put %key 2", 100) == at_110);
  CHECK(poke("[/b/behn/0v1 %born ~]", 105) == at_110);
  CHECK(poke("[/b/behn %wake ~]", 109) == at_110);
  CHECK(peek("/store/key") == "0");
  CHECK(poke("[/b/behn %wake ~]", 111) == at_120);
  CHECK(peek("/store/key") == "[0 %noun 2]");
  CHECK(poke("[/b/behn %wake ~]", 120) == text("~[[/behn %doze ~]]"));
  CHECK(peek("/store/key") == "0");
}

TEST_CASE("the starter pill is what its source gives") {
  if (!test::cached_input("ivory-140.pill")) return;
  const test::TempDir folder;
  const auto made = folder.path() / "made.pill";
  const test::Exit exit = test::run({test::source_path("scripts/make-starter"), {made}});
  REQUIRE_MESSAGE(exit.status == 0, exit.errors);
  CHECK_MESSAGE((read_file(made) == read_file(test::source_path("pills/starter.pill"))),
                "run scripts/make-starter");
}

}  // namespace
}  // namespace fief
