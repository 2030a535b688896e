// Snapshots and rocks, through a real serf.
#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "common/equal.hpp"
#include "common/jam.hpp"
#include "tests/serf/fixture.hpp"

namespace fief::test {
namespace {

struct LoomFixture : Fixture {
  [[nodiscard]] Exit describe() const {
    return run({serf_program(), {"snapshot", arguments.directory}});
  }

  void leave_room_for(uint64_t file_bytes) const {
    const rlimit limit{file_bytes, RLIM_INFINITY};
    REQUIRE(prlimit(serf->id(), RLIMIT_FSIZE, &limit, nullptr) == 0);
  }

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
  SUBCASE("a torn root") { flip(offsetof(LoomRoot, end)); }
  SUBCASE("a bad extent header") { flip(first_size + offsetof(ExtentHeader, size) + 1); }
  SUBCASE("a bad noun") { flip(first_size + 5000); }
  CHECK(describe().status == unusable_snapshot_status);
  start();
  CHECK(serf->ripe_event() == 2);
  CHECK(equal(state(), numbers(0, 1000)));

  event = 2;
  set_state(numbers(9000, 10));
  save();
  start();
  CHECK(serf->ripe_event() == 3);
  CHECK(equal(state(), numbers(9000, 10)));
  CHECK(describe().status == 0);
}

TEST_CASE_FIXTURE(LoomFixture, "`serf snapshot` describes a loom in use, and finds any bad byte") {
  CHECK(contains(describe().errors, "there is no snapshot"));
  save_twice();
  start();
  CHECK(contains(describe().output,
                 fmt::format("event: 3\nmug: {:#x}\nbytes: {}\n", kernel_mug, size())));
  for (const uint64_t offset : {0UL, 20UL, 500UL, loom_block_bytes + 50, size() / 2, size() - 1}) {
    flip(offset);
    const Exit exit = describe();
    CHECK(exit.status == unusable_snapshot_status);
    CHECK(std::ranges::count(exit.errors, '\n') == 1);
    flip(offset);
  }
}

TEST_CASE_FIXTURE(LoomFixture, "a large loom is checked as it is used") {
  SUBCASE("as it comes") {}
  SUBCASE("interpreted") { environment = {"FIEF_BACKEND=interpreter"}; }
  boot();
  save();
  push(count_up(0, 1000));
  save();
  const uint64_t in_list = size() - 5000;
  push(heap.cord(std::string(100 << 20, 'x')));
  push("[1 0]");
  save();
  const Noun walk_list = noun("[%peek 0 ~ 7 [[1 6 [3 0 3] [9 2 [0 2] 0 7] 0 3] 0 14] 9 2 0 1]");
  start();
  CHECK(untyped_text(serf->ask(walk_list)) == "[%peek %done 0]");

  flip(in_list);
  start();
  CHECK(serf->ripe_event() == event);
  serf->send({walk_list});
  const Exit exit = serf->finish();
  CHECK(exit.status == unusable_snapshot_status);
  CHECK(exit.output.empty());
  CHECK(contains(exit.errors, "is damaged"));
}

TEST_CASE_FIXTURE(LoomFixture, "a loom of the first release opens, grows and compacts") {
  create_directories_durably(path().parent_path());
  copy_file_durably(source_path("tests/serf/format-1.loom"), path());
  CHECK(describe().status == 0);
  start();
  event = serf->ripe_event();
  push("[1 7]");
  for (const char* writ : {"[%peek 0 ~ 0 1]", "[%live %meld ~]"}) {
    ask(writ);
    save();
    start();
    CHECK(equal(state(), heap.tuple(7, "a cord that is a big atom", numbers(0, 100))));
  }
}

TEST_CASE_FIXTURE(LoomFixture, "a loom that is linked from a clone is left as it is") {
  save_twice();
  const std::filesystem::path link = folder.path() / "link";
  fief::create_hard_link(path(), link);
  const std::string before = read_file(link);
  start();
  push("[1 7]");
  save();
  CHECK(read_file(link) == before);
  CHECK(equal(state(), heap.tuple(7, numbers(5000, 1000))));
  start();
  CHECK(serf->ripe_mug() == kernel_mug);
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
  leave_room_for(5000);
  SUBCASE("appending") {
    leave_room_for(before.size() + 5000);
    set_state(numbers(0, 10'000));
  }
  SUBCASE("compacting") { ask("[%live %pack ~]"); }
  std::string_view how = "save";
  SUBCASE("cramming") {
    leave_room_for(1000);
    how = "cram";
  }
  serf->send({noun(fmt::format("[%live %{} {}]", how, event))});
  const Exit exit = serf->finish();
  CHECK(exit.status == 1);
  CHECK(contains(exit.errors, "cannot write"));
  CHECK(read_file(path()) == before);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(arguments.directory)) {
    CHECK((entry.is_directory() || entry.path() == path()));
  }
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

TEST_CASE_FIXTURE(LoomFixture, "a larger loom is compacted while events and saves go on") {
  constexpr uint64_t count = 200'000;
  boot();
  set_state(heap.tuple(0, numbers(0, count)));
  for (uint64_t round = 1; round <= 40; ++round) {
    perform(fmt::format("[[1 0] {} 0 3]", count_up(round * count, round * count + count / 4)));
    save();
    // Three times the last compacted size, which includes what a slow thread had to catch up with.
    // With no compaction, it would reach eleven.
    CHECK(size() < 8 * count * sizeof(Cell));
  }
  const Noun expected = heap.cell(numbers(40 * count, count / 4), numbers(0, count));
  CHECK(equal(state(), expected));
  start();
  CHECK(serf->ripe_mug() == kernel_mug);
  CHECK(equal(state(), expected));
}

TEST_CASE_FIXTURE(LoomFixture, "a loom shrinks with its state, though it has hardly grown") {
  boot();
  push(count_up(0, 400'000));
  save();
  set_state({});
  CHECK(comes_to_hold([&] {
    perform("[[1 0] 0 1]");
    save();
    return size() < 1 << 20;
  }));
}

TEST_CASE_FIXTURE(LoomFixture, "duplicates are dropped with no one asking") {
  const Noun large = heap.cord(std::string(200'000, 'x'));
  boot();
  for (int copy = 0; copy < 50; ++copy) {
    push(heap.cell(large, numbers(0, 5000)));
    save();
  }
  CHECK(size() < 2'000'000);
}

TEST_CASE_FIXTURE(LoomFixture, "%meld makes the next save keep one copy of equal nouns") {
  boot();
  save();
  const Noun list = numbers(0, 10'000);
  for (int copy = 0; copy < 4; ++copy) {
    push(list);
    save();
  }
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

TEST_CASE_FIXTURE(LoomFixture, "a rock keeps the registrations, and a damaged one does no harm") {
  boot();
  const std::string none = ask("[%quiz %cold ~]");
  push("[7 [11 [%fast 1 %root [1 0] 0] 1 [0 3] 42] 11 [%fast 1 %leaf [0 3] 0] [1 4 0 1] 0 1]");
  push(heap.tuple(heap.cord(std::string(50, 'x')), Noun::max_direct, UINT64_MAX, numbers(0, 9)));
  const std::string digest = ask("[%quiz %cold ~]");
  CHECK(digest != none);
  save("cram");
  const std::filesystem::path rock = rock_path(arguments.directory, event);
  const std::string bytes = read_file(rock);
  CHECK(equal(*slot(cue(heap, bytes), 13), state()));
  arguments.rock_event = event;
  start();
  CHECK(serf->ripe_mug() == kernel_mug);
  CHECK(ask("[%quiz %cold ~]") == digest);

  serf.reset();
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    std::string damaged = bytes;
    damaged[random() % damaged.size()] ^= static_cast<char>(1 << random() % 8);
    if (round % 10 == 0) damaged.resize(round);
    std::ofstream(rock) << damaged;
    const Exit exit = run(command());
    CHECK(exit.status == 1);
    CHECK(contains(exit.errors, exit.output.empty() ? "cannot load" : "the king has gone"));
  }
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
