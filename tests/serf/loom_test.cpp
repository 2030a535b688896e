// Snapshots and rocks, through a real serf.
#include <fcntl.h>
#include <sys/resource.h>

#include "common/equal.hpp"
#include "serf/loom_format.hpp"
#include "tests/serf/fixture.hpp"

namespace fief::test {
namespace {

struct LoomFixture : Fixture {
  [[nodiscard]] std::filesystem::path path() const {
    return arguments.directory / ".urb/fief/loom";
  }
  [[nodiscard]] uint64_t size() const { return std::filesystem::file_size(path()); }

  // A list of about 24 bytes an item, which shares nothing with that of another `first`.
  Noun numbers(uint64_t first, uint64_t count) {
    Noun list;
    for (uint64_t i = 0; i < count; ++i) list = heap.tuple(first + i, list);
    return list;
  }

  void flip(uint64_t offset) const {
    const File file(path(), O_RDWR);
    file.write_at(offset, std::string(1, static_cast<char>(file.read_at(offset, 1).at(0) ^ 1)));
  }

  // Saves events 2 and 3, the second in slot 0, and gives the size of the file after the first.
  uint64_t save_twice() {
    boot();
    set_state(numbers(0, 1000));
    save();
    const uint64_t first_size = size();
    set_state(numbers(5000, 1000));
    save();
    serf.reset();
    return first_size;
  }
};

TEST_CASE_FIXTURE(LoomFixture, "a restart finds the last save, which wrote only what changed") {
  SUBCASE("as it comes") {}
  SUBCASE("with the collector stressed") { environment = {"FIEF_GC_STRESS=1"}; }
  boot();
  Noun expected = heap.tuple("a cord that is a big atom", numbers(0, 100'000));
  set_state(expected);
  save();
  for (int round = 0; round < 4; ++round) {
    const uint64_t before = size();
    perform("[[1 0] [1 7] 0 1]");
    expected = heap.tuple(7, expected);
    save();
    save();
    CHECK(size() == before + loom_block_bytes);
    if (round % 2 == 0) continue;
    serf->ask(writ_to_do("[1 0 0]"));
    start();
    CHECK(serf->ripe_event() == event);
    CHECK(serf->ripe_mug() == kernel_mug);
    CHECK(equal(state(), expected));
  }
}

TEST_CASE_FIXTURE(LoomFixture, "a torn or damaged save gives way to the one before") {
  const uint64_t first_size = save_twice();
  SUBCASE("a cut extent") { std::filesystem::resize_file(path(), size() - 100); }
  SUBCASE("a torn root") { flip(offsetof(LoomRoot, length)); }
  SUBCASE("a bad extent header") { flip(first_size + offsetof(ExtentHeader, size) + 1); }
  SUBCASE("a bad noun") { flip(first_size + 5000); }
  start();
  CHECK(serf->ripe_event() == 2);
  CHECK(equal(state(), numbers(0, 1000)));

  event = 2;
  set_state(numbers(9000, 10));
  save();
  start();
  CHECK(serf->ripe_event() == 3);
  CHECK(equal(state(), numbers(9000, 10)));
}

TEST_CASE_FIXTURE(LoomFixture, "a loom with no sound snapshot is refused, and left as it is") {
  save_twice();
  std::string problem = "is damaged";
  SUBCASE("a bad noun") { flip(loom_slots_bytes + 5000); }
  SUBCASE("an empty file") { std::filesystem::resize_file(path(), 0); }
  SUBCASE("another version") {
    for (const uint64_t slot : {0, 1}) flip(slot * loom_block_bytes + offsetof(LoomRoot, version));
    problem = "has format";
  }
  const std::string before = read_file(path());
  const Exit exit = run(command());
  CHECK(exit.status == unusable_snapshot_status);
  CHECK(exit.output.empty());
  CHECK(contains(exit.errors, problem));
  CHECK(read_file(path()) == before);
}

TEST_CASE_FIXTURE(LoomFixture, "a save that finds no room loses nothing") {
  save_twice();
  const std::string before = read_file(path());
  start();
  const rlimit limit{before.size() + 5000, before.size() + 5000};
  REQUIRE(prlimit(serf->id(), RLIMIT_FSIZE, &limit, nullptr) == 0);
  set_state(numbers(0, 10'000));
  SUBCASE("appending") {}
  SUBCASE("compacting") { ask("[%live %pack ~]"); }
  serf->send({noun("[%live %save 4]")});
  const Exit exit = serf->finish();
  CHECK(exit.status == 1);
  CHECK(contains(exit.errors, "cannot write"));
  CHECK(read_file(path()) == before);
  CHECK(!std::filesystem::exists(path().string() + ".new"));
}

TEST_CASE_FIXTURE(LoomFixture, "garbage is dropped with no one asking") {
  constexpr uint64_t count = 50'000;
  boot();
  for (uint64_t round = 0; round < 10; ++round) {
    set_state(numbers(round * count, count));
    save();
    CHECK(size() < 4 * count * sizeof(Cell));
  }
  CHECK(equal(state(), numbers(9 * count, count)));
  start();
  CHECK(equal(state(), numbers(9 * count, count)));
}

TEST_CASE_FIXTURE(LoomFixture, "%meld makes the next save keep one copy of equal nouns") {
  boot();
  save();
  const Noun list = numbers(0, 10'000);
  for (int copy = 0; copy < 4; ++copy) {
    perform(heap.tuple(heap.tuple(1, 0), heap.tuple(1, list), 0, 1));
  }
  save();
  const uint64_t before = size();
  CHECK(ask("[%live %meld ~]") == "[%live 0]");
  CHECK(size() == before);
  save();
  CHECK(size() < before / 3);
  CHECK(equal(state(), heap.tuple(list, list, list, list, 0)));
  start();
  CHECK(serf->ripe_mug() == kernel_mug);
  CHECK(equal(state(), heap.tuple(list, list, list, list, 0)));
}

TEST_CASE_FIXTURE(LoomFixture, "persistent memos last from event to event, and cost little") {
  // Whether a memoized body ran, which it shows by printing.
  const auto runs = [&](uint64_t key, std::string_view writ = "[%work 0 1 ~ %do [1 0] {}]") {
    const std::string body = fmt::format("7 [1 {}] 11 [%memo 1 /a] 11 [%slog 1 0 0] 1 0", key);
    serf->send({noun(fmt::format(fmt::runtime(writ), body))});
    if (!serf->receive().head().is("slog"_tas)) return false;
    serf->reply();
    return true;
  };
  boot();
  for (; event < 3000; ++event) REQUIRE(runs(event));
  save();
  start();
  const uint64_t before = size();
  CHECK(runs(event++));
  save();
  CHECK(size() - before < before / 8);
  CHECK(!runs(5));
  for (int time = 0; time < 2; ++time) {
    CHECK(runs(9000, "[%peek 0 ~ {}]"));
    CHECK(runs(9001, "[%work 0 1 ~ %do [{}] 0 0]"));
  }
}

TEST_CASE_FIXTURE(LoomFixture, "a rock replaces the state, and the loom at the next save") {
  boot();
  set_state(numbers(0, 100));
  save("cram");
  const uint64_t rock_mug = kernel_mug;
  set_state({});
  save();

  arguments.rock_event = event = 2;
  start();
  CHECK(serf->ripe_event() == 2);
  CHECK(serf->ripe_mug() == rock_mug);
  save();
  arguments.rock_event = 0;
  start();
  CHECK(equal(state(), numbers(0, 100)));

  serf.reset();
  arguments.rock_event = 2;
  std::filesystem::resize_file(rock_path(arguments.directory, 2), 40);
  CHECK(contains(run(command()).errors, "2.jam: not a jammed noun"));
}

TEST_CASE_FIXTURE(LoomFixture, "a folder has one serf, and a dry run writes no snapshot") {
  arguments.flags |= serf_flag::dry_run;
  boot();
  CHECK(contains(run(command()).errors, "another serf is using"));
  save();
  CHECK(!std::filesystem::exists(path()));
}

}  // namespace
}  // namespace fief::test
