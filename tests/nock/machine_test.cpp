// What a machine does besides giving products: limits, interrupts, caches, jets and freeing code.
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "common/equal.hpp"
#include "tests/nock/engines.hpp"
#include "tests/nock/library.hpp"

namespace fief::test {
namespace {

const std::span<const Setup> backends(setups.data(), 2);

NockResult run(Engine& engine, std::string_view subject, std::string_view formula) {
  const Noun parsed = engine.parse(subject);
  return engine.machine.nock(parsed, engine.parse(formula));
}

std::string product_of(const NockResult& result) {
  return result.ok() ? decimal_text(result.noun) : "failed";
}

size_t length_of(Noun list) { return to_items(list).value().size(); }

size_t resident_bytes() {
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

// Counts from 0 to its subject; `turn` is made of the next turn, and `end` is the last.
std::string counting(std::string_view turn, std::string_view end) {
  return fmt::format("[8 [1 0] 8 [1 6 [5 [0 6] 0 7] {} {}] 9 2 0 1]", end,
                     fmt::format(fmt::runtime(turn), "9 2 10 [6 4 0 6] 0 1"));
}

TEST_CASE("recursion goes as deep as a list is long") {
  for (const Setup& setup : backends) {
    Engine engine(setup);
    const NockResult list = run(engine, "3000000", counting("[[0 6] 0 6] {}", "[1 0]"));
    REQUIRE(list.ok());
    CHECK(length_of(list.noun) == 3'000'000);
    CHECK(decimal_text(list.noun.tail().head()) == "[1 1]");
  }
}

TEST_CASE("endless recursion runs out of memory, and +mink does not catch that") {
  for (const Setup& setup : backends) {
    Engine engine(setup);
    const Noun endless = engine.parse("[8 [1 11 [%spot 1 7] 4 9 2 0 1] 9 2 0 1]");
    const NockResult result = engine.machine.mink(Noun(), endless, Noun());
    CHECK(result.mote.is("meme"_tas));
    CHECK(length_of(result.noun) == 1024);
    CHECK(resident_bytes() < size_t{300} << 20);
    CHECK(product_of(run(engine, "4", "[4 0 1]")) == "5");
  }
}

TEST_CASE("large atoms are collected while a recursion returns") {
  for (const Setup& setup : backends) {
    Engine engine(setup);
    // 5,000 increments of a 100 kB atom, none of them followed by a call.
    const std::string large = "0x1" + std::string(200'000, '0');
    const NockResult sum = run(engine, "5000", counting("4 {}", "[1 " + large + "]"));
    REQUIRE(sum.ok());
    CHECK(sum.noun.big()->limbs()[0] == 5000);
    CHECK(engine.heap.bytes_used() < size_t{100} << 20);
  }
}

TEST_CASE("a large subject that is used in many branches is built once") {
  for (const Setup& setup : backends) {
    Engine engine(setup);
    Heap& heap = engine.heap;
    Noun arm = heap.tuple(0, 0);
    for (int i = 0; i < 300; ++i)
      arm = heap.tuple(6, heap.tuple(5, heap.tuple(0, 3), 1, i), heap.tuple(0, 2), arm);
    Noun large = heap.tuple(0, 3);
    for (int i = 0; i < 11; ++i) large = heap.cell(large, large);
    const Noun core = heap.cell(heap.tuple(7, heap.tuple(large, 0, 3), arm), Noun::direct(7));
    const size_t before = resident_bytes();
    const NockResult result = engine.machine.pull(core, 2);
    REQUIRE(result.ok());
    CHECK(slot(result.noun, 1 << 11).value().is(Noun::direct(7)));
    CHECK(resident_bytes() < before + (size_t{50} << 20));
  }
}

TEST_CASE("a formula may nest as deeply as a noun") {
  for (const Setup& setup : backends) {
    Engine engine(setup);
    Noun formula = engine.heap.tuple(0, 1);
    for (int i = 0; i < 200'000; ++i) formula = engine.heap.tuple(4, formula);
    CHECK(product_of(engine.machine.nock(Noun(), formula)) == "200000");
  }
}

TEST_CASE("a loop under a hint owes a frame for each turn") {
  for (const Setup& setup : setups) {
    Engine engine(setup);
    const Noun formula = engine.parse(counting("11 [%spot 1 7] {}", "[11 [%mean 0 6] 0 0]"));
    const Noun tone = engine.machine.mink(Noun::direct(5000), formula, Noun()).noun;
    CHECK(length_of(tone.tail()) == 5001);
    CHECK(untyped_text(tone.tail().head()) == "[%mean 5000]");
    CHECK(untyped_text(tone.tail().tail().head()) == "[%spot 7]");
  }
}

TEST_CASE("an interrupt ends an endless loop, even under +mink") {
  for (const Setup& setup : backends) {
    Engine engine(setup);
    const std::jthread later([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      engine.machine.interrupt("intr"_tas);
    });
    const Noun endless = engine.parse("[8 [1 11 [%spot 1 7] 9 2 0 1] 9 2 0 1]");
    CHECK(engine.machine.mink(Noun(), endless, Noun()).mote.is("intr"_tas));
    CHECK(product_of(run(engine, "4", "[4 0 1]")) == "5");
  }
}

TEST_CASE("%jinx ends an endless loop, but only while its body runs") {
  for (const Setup& setup : backends) {
    Engine engine(setup);
    const auto limited = [](std::string_view duration, std::string_view body) {
      return fmt::format("[11 [%jinx 1 {}] {}]", duration, body);
    };
    constexpr std::string_view endless = "[8 [1 9 2 0 1] 9 2 0 1]";
    constexpr std::string_view an_instant = "0x10.0000.0000.0000";
    constexpr std::string_view an_hour = "0xe10.0000.0000.0000.0000";
    CHECK(run(engine, "0", limited(an_hour, limited(an_instant, endless))).mote.is("alrm"_tas));
    CHECK(run(engine, "0", limited(an_instant, limited(an_hour, endless))).mote.is("alrm"_tas));
    const std::string then_slow =
        "[7 " + limited("0x1000.0000.0000.0000", "[0 1]") + counting("{}", "[0 6]") + "]";
    CHECK(product_of(run(engine, "100000000", then_slow)) == "100000000");
  }
}

TEST_CASE("%loop fails a computation that comes back to where it was") {
  for (const Setup& setup : setups) {
    Engine engine(setup);
    // The sample goes 0, 1, 2, 3, 4, 2, 3, 4...
    const NockResult cycle = run(engine, "[0 0]",
                                 "[8 [1 11 [%loop 1 %again] 9 2 10 [6 6 [5 [1 4] 0 6] [1 2] 4 0 6] "
                                 "0 1] 9 2 0 1]");
    CHECK(cycle.mote.is("fail"_tas));
    CHECK(untyped_text(cycle.noun) == "[[%mean %again] 0]");
    const std::string once = counting("11 %loop {}", "[0 6]");
    CHECK(product_of(run(engine, "300", "[" + once + once + "]")) == "[300 300]");
  }
}

TEST_CASE("equality remembers what it has proved") {
  for (const Setup& setup : backends) {
    Engine engine(setup);
    Noun halves[2];
    for (Noun& half : halves) {
      for (int i = 0; i < 200; ++i) half = engine.heap.cell(half, half);
    }
    const Noun both = engine.heap.cell(halves[0], halves[1]);
    CHECK(product_of(engine.machine.nock(both, engine.parse("[5 [0 2] 0 3]"))) == "0");
  }
}

TEST_CASE("memo entries last for an event, unless they are persistent and committed") {
  for (const Setup& setup : setups) {
    int runs = 0;
    Engine engine(setup, {.on_slog = [&](Noun) { ++runs; }});
    const auto runs_of = [&](std::string_view clue) {
      runs = 0;
      const std::string memo = fmt::format("[11 [%memo 1 {}] 11 [%slog 1 0 0] 4 0 1]", clue);
      CHECK(product_of(run(engine, "1", "[" + memo + " " + memo + "]")) == "[2 2]");
      return runs;
    };
    CHECK(runs_of("0") == 1);
    engine.machine.commit();
    CHECK(runs_of("0") == 1);
    CHECK(runs_of("/kept") == 1);
    engine.machine.rollback();
    CHECK(runs_of("/kept") == 1);
    engine.machine.commit();
    CHECK(runs_of("/kept") == 0);

    const Root saved(engine.heap, engine.machine.save_memos());
    engine.machine.trim_memos();
    CHECK(runs_of("/kept") == 1);
    engine.machine.rollback();
    engine.machine.load_memos(*saved);
    CHECK(runs_of("/kept") == 0);
  }
}

TEST_CASE("compiled code follows registrations as they come and go") {
  for (const Setup& setup : setups) {
    Engine engine(setup);
    Heap& heap = engine.heap;
    const StandInLibrary library(heap, engine.machine);
    const Noun gate = library.gate_formula(*find_jet("one/add"), 3);
    const Root core(
        heap, heap.cell(heap.tuple(9, 2, 10, heap.tuple(6, 1, 1234, 1), gate), library.core()));
    CHECK(product_of(engine.machine.pull(*core, 2)) == "1235");

    // The same batteries on another root, which nothing has registered.
    const Root other(heap, heap.edit(*core, Noun::direct(127), Noun::direct(139)).value());
    const auto declare = [&](uint64_t axis, std::string_view clue) {
      engine.registry.declare(slot(*other, axis).value(), engine.parse(clue));
    };
    CHECK(product_of(engine.machine.pull(*other, 2)) == "1");
    engine.machine.rollback();
    declare(63, "[[%k 139] [1 0] 0]");
    declare(31, "[%one [0 3] 0]");
    CHECK(product_of(engine.machine.pull(*other, 2)) == "1235");
    engine.machine.rollback();
    CHECK(product_of(engine.machine.pull(*other, 2)) == "1");
    CHECK(product_of(engine.machine.pull(*core, 2)) == "1235");
  }
}

// A machine that counts how often the bodies of its memos have run.
struct CountingEngine {
  // Whether the body under this clue had to run.
  bool misses(std::string_view clue, int subject = 1) {
    const int before = count;
    REQUIRE(run(engine, std::to_string(subject), memo(clue)).ok());
    return count != before;
  }
  static std::string memo(std::string_view clue) {
    return fmt::format("[11 [%memo 1 {}] 11 [%slog 1 0 0] 4 0 1]", clue);
  }

  size_t cap = 50'000;
  int count = 0;
  Engine engine{setups[0], {.persistent_memo_cap = cap, .on_slog = [this](Noun) { ++count; }}};
};

TEST_CASE("Ford's cache outlasts an upgrade and a snapshot, and only %drop empties it") {
  CountingEngine ship;
  Machine& machine = ship.engine.machine;
  CHECK(ship.misses("/clay/ford/file"));
  CHECK(ship.misses("/clay/pile"));
  machine.commit();
  machine.load_memos(machine.save_memos());
  machine.trim_memos();
  CHECK_FALSE(ship.misses("/clay/ford"));
  CHECK(ship.misses("/clay/pile"));
  machine.commit();

  REQUIRE(run(ship.engine, "0", "[11 %drop 0 1]").ok());
  machine.rollback();
  CHECK_FALSE(ship.misses("/clay/ford"));
  CHECK(ship.misses("/clay/ford", 2));
  REQUIRE(run(ship.engine, "0", "[11 %drop 0 1]").ok());
  CHECK(ship.misses("/clay/ford", 3));
  machine.commit();
  CHECK(ship.misses("/clay/ford", 1));
  CHECK(ship.misses("/clay/ford", 2));
  CHECK_FALSE(ship.misses("/clay/ford", 3));
  CHECK_FALSE(ship.misses("/clay/pile"));
}

TEST_CASE("a persistent memo that stays in use is never evicted") {
  CountingEngine ship{.cap = 8};
  for (int event = 0; event < 40; ++event) {
    CHECK(ship.misses("/clay/ford", 1000) == (event == 0));
    CHECK(ship.misses("/clay/ford", event));
    ship.engine.machine.commit();
  }
  CHECK(ship.misses("/clay/ford", 0));
}

TEST_CASE("+mice gives the persistent memos of a run") {
  CountingEngine ship;
  CHECK(ship.misses("/boot"));
  const std::string formula =
      fmt::format("[{0} [7 [1 5] {0}] [7 [1 6] {1}] 7 [1 7] {2}]", CountingEngine::memo("/boot"),
                  CountingEngine::memo("0"), CountingEngine::memo("/clay/ford"));
  const NockResult result = ship.engine.machine.mice(Noun::direct(1), ship.engine.parse(formula));
  const std::string body = "11 [%slog 1 0 0] 4 0 1";
  CHECK(equal(result.noun,
              ship.engine.parse(fmt::format("[[0 2 6 7 8] [[5 {0}] 6] [[1 {0}] 2] 0]", body))));
}

TEST_CASE("+mice gives the same product whatever the ship has cached") {
  CountingEngine ship;
  const std::string formula =
      fmt::format("[11 [%memo 1 /outer] {}]", CountingEngine::memo("/inner"));
  const auto product = [&] {
    const Noun noun = ship.engine.machine.mice(Noun::direct(1), ship.engine.parse(formula)).noun;
    const size_t count = to_items(noun.tail())->size();
    ship.engine.machine.commit();
    return count;
  };
  CHECK(product() == 2);
  CHECK(product() == 2);
}

TEST_CASE("memory stays flat while one computation runs ever new formulas") {
  for (const Setup& setup : backends) {
    Engine engine(setup);
    // Each turn calls the core [[1 turn] 0].
    const std::string formula = counting("7 [8 [9 2 [[1 1] 0 6] 1 0] 0 3] {}", "[0 6]");
    REQUIRE(product_of(run(engine, "40000", formula)) == "40000");
    const size_t before = resident_bytes();
    REQUIRE(product_of(run(engine, "140000", formula)) == "140000");
    CHECK(resident_bytes() < before + (size_t{16} << 20));
  }
}

TEST_CASE("no page is both writable and executable") {
  Engine engine(setups[0]);
  REQUIRE(product_of(run(engine, "9", counting("{}", "[0 6]"))) == "9");
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) CHECK(line.find(" rwx") == std::string::npos);
}

}  // namespace
}  // namespace fief::test
