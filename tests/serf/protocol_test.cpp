// Protocol 1, and the commands that need no pill.
#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "common/equal.hpp"
#include "common/jam.hpp"
#include "common/mug.hpp"
#include "tests/serf/fixture.hpp"

namespace fief::test {
namespace {

std::string text_at(Noun noun, uint64_t axis) { return untyped_text(slot(noun, axis).value()); }

TEST_CASE_FIXTURE(Fixture, "events are numbered, mugged and answered in order") {
  SUBCASE("as it comes") {}
  SUBCASE("interpreted") { environment = {"FIEF_BACKEND=interpreter"}; }
  SUBCASE("with the collector stressed") { environment = {"FIEF_GC_STRESS=1"}; }
  boot();
  CHECK(serf->ripe_event() == 0);
  CHECK(serf->ripe_mug() == 0);
  CHECK(perform("[[1 [/a %hello 1] ~] 4 0 1]") == "[[[97 0] %hello 1] 0]");
  CHECK(kernel_mug == mug(heap.tuple(noun(obedient_kernel).head(), 1)));

  const Noun count = writ_to_do("[[1 0] 4 0 1]");
  const Noun look = noun("[%peek 0 ~ 0 1]");
  serf->send({count, look, writ_to_do("[0 0]", "~"), writ_to_do("[0 0]"), count, look});
  CHECK(text_at(serf->reply(), 14) == "3");
  CHECK(untyped_text(serf->reply()) == "[%peek %done 2]");
  CHECK(untyped_text(serf->reply()) == "[%work %bail [%exit 0] [%exit 0] 0]");
  const Noun swap = serf->reply();
  CHECK(text_at(swap, 6) == "%swap");
  CHECK(text_at(swap, 14) == "4");
  CHECK(equal(*slot(swap, 62), noun("[101 //arvo %crud [%exit ~] /test %do 0 0]")));
  CHECK(text_at(serf->reply(), 14) == "5");
  CHECK(untyped_text(serf->reply()) == "[%peek %done 3]");

  serf->send({noun("[%live %exit 7]")});
  CHECK(serf->finish().status == 7);
}

TEST_CASE_FIXTURE(Fixture, "replay stops at the last event that succeeded") {
  start();
  CHECK(equal(serf->ask(noun("[%play 1 [11 [%mean 1 'no'] 0 0] ~]")),
              noun(R"([%play %bail 0 0 %exit [%leaf "no"] ~])")));
  boot();
  const Noun reply =
      serf->ask(noun("[%play 2 [1 /a %do [1 0] 1 9] [2 /a %do 0 0] [3 /a %do [1 0] 1 10] ~]"));
  CHECK(text_at(reply, 6) == "%bail");
  CHECK(text_at(reply, 14) == "2");
  CHECK(untyped_text(state()) == "9");
}

TEST_CASE_FIXTURE(Fixture, "a product of the wrong shape fails its event") {
  boot();
  CHECK(text_at(serf->ask(writ_to_do("[1 5 5]")), 6) == "%swap");
  CHECK(untyped_text(state()) == "0");
}

TEST_CASE_FIXTURE(Fixture, "time limits and signals stop a computation, and only that") {
  boot();
  CHECK(ask(fmt::format("[%peek 20 ~ {}]", endless_loop)) == "[%peek %bail %alrm 0]");
  CHECK(text_at(serf->ask(writ_to_do(endless_loop, "~", 20)), 30) == "[%alrm 0]");

  for (const auto& [signal, goof] : {std::pair{SIGINT, "[%intr 0]"}, {SIGTERM, "[%term 0]"}}) {
    // Neither the reply before a long computation nor a print within it is held back.
    serf->send({noun("[%peek 0 ~ 1 5]"),
                writ_to_do(fmt::format("[11 [%slog 1 2 %begun] {}]", endless_loop), "~")});
    CHECK(untyped_text(serf->receive()) == "[%peek %done 5]");
    CHECK(untyped_text(serf->receive()) == "[%slog 2 %begun]");
    kill(serf->id(), signal);
    CHECK(text_at(serf->reply(), 30) == goof);

    kill(serf->id(), signal);
    CHECK(perform("[1 0 0]") == "0");
  }
}

TEST_CASE_FIXTURE(Fixture, "the serf acts on %mass and %vega") {
  boot();
  serf->send(
      {writ_to_do("[1 ~[[/a %mass %all | ~[[%one & 1 2] [%two & 1 2 3]]] [/a %vega ~]] 0]")});
  CHECK(untyped_text(serf->receive()) == "[%slog 0 'all: 72 B']");
  CHECK(untyped_text(serf->receive()) == "[%slog 0 '  one: 24 B']");
  CHECK(equal(*slot(serf->reply(), 31), noun("~[[/a %mass ~] [/a %vega ~]]")));
  ++event;
  CHECK(ask("[%quiz %quac ~]").starts_with("[%quiz %quac [%heap "));
  CHECK(ask("[%quiz %quic ~]").starts_with("[%quiz %quic [%open "));
  CHECK(ask("[%quiz %what 5]") == "[%quiz %what 0]");
}

TEST_CASE_FIXTURE(Fixture, "%jinx stops a live event, but not its replay") {
  boot();
  const std::string_view after_a_microsecond = "11 [%jinx 1 0x10c6.f7a0.b5ee]";
  const std::string endless = fmt::format("[{} {}]", after_a_microsecond, endless_loop);
  CHECK(text_at(serf->ask(writ_to_do(endless, "~")), 30) == "[%alrm 0]");
  CHECK(ask(fmt::format("[%play 2 [1 /a %do [1 0] {} {}] ~]", after_a_microsecond,
                        count_up(0, 1'000'000)))
            .starts_with("[%play %done"));
  CHECK(text_at(serf->ask(writ_to_do(endless, "~")), 30) == "[%alrm 0]");
}

TEST_CASE_FIXTURE(Fixture, "the serf gives up privileges, system calls and other folders") {
  boot();
  CHECK(process_figure(serf->id(), "status", "NoNewPrivs:") == 1);
  CHECK(process_figure(serf->id(), "status", "Seccomp_filters:") >
        process_figure(getpid(), "status", "Seccomp_filters:"));

  if (syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION) < 1) return;
  create_symbolic_link(folder.path(), rock_path(arguments.directory, 1).parent_path());
  serf->send({noun("[%live %cram 1]")});
  CHECK(contains(serf->finish().errors, "Permission denied"));
}

TEST_CASE_FIXTURE(Fixture, "a bad writ ends the serf with one line, after the replies it owes") {
  for (const char* writ : {"5", "[%what 1 2]", "[%work [1 2] 3 4]", "[%work 0 5]", "[%play 2 5]",
                           "[%play 7 1 ~]", "[%live %save 9]", "[%live %exit 256]"}) {
    INFO(writ);
    boot();
    serf->send({noun("[%peek 0 ~ 1 5]"), noun(writ)});
    CHECK(untyped_text(serf->reply()) == "[%peek %done 5]");
    const Exit exit = serf->finish();
    CHECK(exit.status == 1);
    CHECK(std::ranges::count(exit.errors, '\n') == 1);
  }
  start();
  serf->send({writ_to_do("[1 0 0]")});
  CHECK(serf->finish().errors == "serf: the king sent %work before the boot\n");
  CHECK(run({serf_program(), {"play", "--watch-replay", "pier"}}).status == 0);
}

TEST_CASE_FIXTURE(Fixture, "the starter kernel stores, answers and explains its crashes") {
  const Noun pill = cue(heap, read_file(source_path("pills/starter.pill")));
  start();
  CHECK(text_at(serf->ask(heap.tuple("play", 1, *slot(pill, 14))), 6) == "%done");
  CHECK(ask("[%work 0 1 //store %put %key 1 2]").starts_with("[%work %done 3 "));
  CHECK(ask("[%peek 0 [~ ~] 0 /store/key]") == "[%peek %done 0 %noun 1 2]");
  CHECK(ask("[%work 0 2 /a %what ~]") ==
        "[%work %bail [%exit 'starter: the event was refused' 0] "
        "[%exit 'starter: unknown event' 0] 0]");
}

Command in_shell(const char* script, Command command) {
  command.arguments.insert(command.arguments.begin(), {"-c", script, "sh", command.program});
  command.program = "/bin/sh";
  return command;
}

TEST_CASE_FIXTURE(Fixture, "the serf outlives the thread that started it, but not the process") {
  std::thread([this] { boot(); }).join();
  CHECK(perform("[1 0 0]") == "0");

  serf.emplace(heap, in_shell(R"("$@"; true)", command()));
  serf->send({noun(fmt::format("[%play 1 [8 [1 0] 11 [%slog 1 0 0] {}] ~]", endless_loop))});
  REQUIRE(serf->receive().head().is("slog"_tas));
  kill(serf->id(), SIGKILL);
  CHECK(serf->finish().output.empty());  // It returns once the serf has closed its end.
}

TEST_CASE_FIXTURE(Fixture, "the serf waits for writs on a socket that was non-blocking") {
  serf.emplace(heap, in_shell(R"(dd iflag=nonblock count=0; exec "$@")", command()));
  // The reply is larger than the socket's buffer.
  const Noun large = heap.cord(std::string(4 << 20, 'x'));
  serf->ask(noun(fmt::format("[%play 1 [1 0 0 {}] ~]", obedient_kernel)));
  CHECK(equal(*slot(serf->ask(heap.tuple("peek", 0, 0, 1, large)), 7), large));
}

TEST_CASE("nock prints the product, or the trace") {
  const Command nock{serf_program(), {"nock"}};
  CHECK(run(nock, "\xef\xbb\xbf[[1 [2 3] 4.000]\r\n 0 1]\r\n").output == "[1 [2 3] 4000]\n");
  const Exit crash = run(nock, "[0 11 [%spot 1 /a/b [1 2] 3 4] 11 [%mean 1 'oh\\1bno'] 0 0]");
  CHECK(crash.status == 1);
  CHECK(crash.output.empty());
  CHECK(crash.errors == "/a/b:<[1 2].[3 4]>\noh\ufffdno\nnock: bail: %exit\n");
  CHECK(run(nock, "[1 2").errors == "nock: line 1, column 1: this bracket is never closed\n");

  Heap heap;
  const TempDir folder;
  write_file_durably(folder.path() / "in.jam", jam(parse_noun(heap, "[41 4 0 1]")));
  CHECK(run({serf_program(), {"nock", "--jam", folder.path() / "in.jam"}}).output == "42\n");
}

TEST_CASE("eval takes literals in and out of frames with no pill") {
  const TempDir empty;
  const auto eval = [&](const char* flags, std::string_view input) {
    return run({serf_program(), {"eval", flags}, {"XDG_CACHE_HOME=" + empty.path().string()}},
               input);
  };
  CHECK(eval("-j", "[1 2]").output == "\\x31\\x12\n");
  const std::string frame = eval("-jn", "[0 %avow 1 %thread-fail 'It broke' ~]").output;
  CHECK(eval("-cn", frame).output == "[0 %avow 1 %thread-fail 'It broke' 0]\n");
  const Exit failure = eval("-ckn", frame);
  CHECK(failure.output == "[0 %avow 1]\n");
  CHECK(failure.errors == "It broke\neval: bail: %thread-fail\n");

  CHECK(eval("-cn", frame.substr(0, 9)).status == 1);
  CHECK(eval("-c", frame).status == 1);
  CHECK(eval("-cjn", frame).status == 1);
  const Exit no_pill = eval("-j", "(add 2 2)");
  CHECK(no_pill.status == 1);
  CHECK(contains(no_pill.errors, "needs an ivory pill"));
}

}  // namespace
}  // namespace fief::test
