// Other people's kernels, with the results that Vere gives.
#include <fstream>

#include "common/jam.hpp"
#include "common/mug.hpp"
#include "tests/serf/fixture.hpp"
#include "tests/serf/trace.hpp"

namespace fief::test {
namespace {

TEST_CASE_FIXTURE(Fixture, "the toy pills give Vere's mugs") {
  for (const auto& [name, mug] :
       {std::pair{"baby.pill", 0x57d6b64f}, {"toddler.pill", 0x44617dde}}) {
    const auto pill = cached_input(name);
    if (!pill) return;
    start();
    const Noun events = *slot(cue(heap, read_file(*pill)), 14);
    CHECK(untyped_text(serf->ask(heap.tuple("play", 1, events))) ==
          fmt::format("[%play %done {:#x}]", mug));
    // The toddler has no jets, and this is the only event that it can finish without them.
    CHECK(ask("[%work 0 1 //arvo %crud [%exit ~] /a %hail ~]")
              .starts_with(fmt::format("[%work %done 3 {:#x} ", mug)));
    CHECK(ask("[%peek 0 [~ ~] 0 /a]") == "[%peek %done 0]");
  }
}

TEST_CASE_FIXTURE(Fixture, "the golden trace gives every mug, however the state travels") {
  const auto pill = cached_input("brass-417.pill");
  if (!pill) return;
  const Trace trace(heap, source_path("tests/traces/zod-417.jam"), *pill);
  const auto work_until = [&](uint64_t last) {
    trace.work(*serf, event + 1, last);
    event = last;
  };
  const auto check_ripe = [&] {
    REQUIRE(serf->ripe_event() == event);
    REQUIRE(serf->ripe_mug() == trace.mug_after(event));
  };

  INFO("in one process");
  start();
  trace.boot(*serf);
  event = Trace::boot_length;
  work_until(100);
  save();
  work_until(trace.length());

  INFO("from a snapshot, and after a compaction");
  event = 100;
  start();
  check_ripe();
  CHECK(contains(ask("[%quiz %quac ~]"), "%clay"));
  work_until(200);
  ask("[%live %meld ~]");
  save();
  work_until(250);
  save("cram");
  const std::string registrations = ask("[%quiz %cold ~]");
  arguments.rock_event = event;
  start();
  CHECK(ask("[%quiz %cold ~]") == registrations);
  arguments.rock_event = 0;
  start();
  check_ripe();
  work_until(trace.length());

  arguments.rock_event = event = 250;
  if (const auto vere = cached_input("vere-3.5")) {
    INFO("through Vere, by rocks");
    serf.emplace(heap, Command{*vere, arguments.words()});
    ask("[%live %save 0]");  // It takes on the rock's event number only when it next starts.
    arguments.rock_event = 0;
    serf.emplace(heap, Command{*vere, arguments.words()});
    check_ripe();
    work_until(270);
    save("cram");
    arguments.rock_event = event;
  }
  INFO("from a rock");
  start();
  check_ripe();
  work_until(trace.length());
}

TEST_CASE_FIXTURE(
    Fixture, "the golden trace holds with probed jets, the interpreter and a stressed collector") {
  const auto pill = cached_input("brass-417.pill");
  if (!pill) return;
  const Trace trace(heap, source_path("tests/traces/zod-417.jam"), *pill);
  environment = {"FIEF_PROBE_JETS=1"};
  start();
  CHECK_NOTHROW(trace.boot(*serf));
  event = Trace::boot_length;
  save();
  CHECK_NOTHROW(trace.work(*serf, event + 1, trace.length()));
  for (const char* setting : {"FIEF_BACKEND=interpreter", "FIEF_GC_STRESS=1"}) {
    INFO(std::string(setting));
    environment = {setting};
    start();
    CHECK_NOTHROW(trace.work(*serf, event + 1, trace.length()));
  }
}

TEST_CASE_FIXTURE(Fixture, "the ivory pill makes its known kernel") {
  const auto ivory = cached_input("ivory-140.pill");
  if (!ivory) return;
  start();
  const Noun reply = serf->ask(heap.tuple("play", 1, cue(heap, read_file(*ivory)).tail()));
  CHECK(untyped_text(reply) == "[%play %done 0x4bb376f0]");
}

TEST_CASE_FIXTURE(Fixture, "the compiler makes the known formulas for Hoon 140 and 136") {
  const auto pill = cached_input("brass-417.pill");
  const auto newer = cached_input("arvo-409/sys/hoon.hoon");
  if (!pill || !newer) return;
  const std::vector<Noun> items = *to_items(*slot(cue(heap, read_file(*pill)), 14));
  boot();
  // A compiler is the formula of a gate from [type source] to [type formula].
  const auto compile = [&](Noun compiler, Noun source) {
    const Noun edit = heap.tuple(6, 1, "noun", source);
    const Noun formula =
        heap.tuple(7, heap.tuple(9, 2, 10, edit, 7, noun("[1 0]"), compiler), 0, 3);
    return *slot(serf->ask(heap.tuple("peek", 0, 0, formula)), 7);
  };
  CHECK(mug(compile(items.at(2), items.at(3))) == 1899869015);
  const Noun source = heap.cord(read_file(*newer));
  const Noun first = compile(items.at(2), source);
  CHECK(mug(first) == 589628274);
  CHECK(mug(compile(first, source)) == 2068652767);
}

TEST_CASE("eval prints what Vere prints") {
  const auto ivory = cached_input("ivory-140.pill");
  if (!ivory) return;
  const Command eval{serf_program(), {"eval", "-J", *ivory}};
  CHECK(run(eval, "\xef\xbb\xbf=/  a  2\r\n[%sum (add a 998)]  :: last").output ==
        "[%sum 1.000]\n");
  CHECK(run(eval, "=/  a  2\r(add a 1)\r").output == "3\n");
  CHECK(run(eval, " \n").errors == "eval: the input is empty\n");
  CHECK(run({serf_program(), {"eval", "-j"}}, "[1 (add 1 1)]").output == "\\x31\\x12\n");
  const Exit crash = run(eval, "~|  %my-reason  (dec 0)");
  CHECK(crash.status == 1);
  CHECK(crash.output.empty());
  CHECK(contains(crash.errors, "%my-reason"));
  CHECK(contains(run(eval, "(add 2").errors, "syntax error"));

  std::ifstream table(source_path("tests/bench/expected.tsv"));
  REQUIRE(table);
  for (std::string name, value; std::getline(table, name, '\t') && std::getline(table, value);) {
    INFO(name);
    CHECK(run(eval, read_file(source_path("tests/bench") / name)).output == value + "\n");
  }
}

}  // namespace
}  // namespace fief::test
