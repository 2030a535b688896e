// A pier trims itself, sleeps when idle, and can be maintained whether or not it is running.
#include <fcntl.h>

#include <csignal>

#include "common/jam.hpp"
#include "common/noun_text.hpp"
#include "king/base.hpp"
#include "king/history.hpp"
#include "king/process_usage.hpp"
#include "king/sizes.hpp"
#include "tests/king/fixture.hpp"
#include "tests/serf/fixture.hpp"

namespace fief::test {
namespace {

namespace fs = std::filesystem;

struct Upkept : PierFixture {
  [[nodiscard]] fs::path log() const { return pier / ".fief/log"; }
  [[nodiscard]] History history() const { return History(log()); }

  // Runs a command that must succeed, and gives its output.
  std::string command(Words words) {
    words.push_back(pier);
    const Exit exit = run_king(words);
    INFO(exit.output, exit.errors);
    REQUIRE(exit.status == 0);
    return exit.output;
  }

  // Overwrites a few keys with a kilobyte each.
  void churn(int count) {
    for (const int end = turn + count; turn < end; ++turn) {
      put(fmt::format("k{}", turn % 4), fmt::format("[{} '{}']", turn, std::string(1000, 'X')));
    }
  }

  void check_state() {
    for (int back = turn - 4; back < turn; ++back) {
      CHECK(get(fmt::format("k{}", back % 4)).starts_with(fmt::format("{} 'X", back)));
    }
  }

  // Leaves a stopped pier with two bases, no boot sequence, and events after each base.
  void trim_twice() {
    create();
    for (int round = 0; round < 2; ++round) {
      churn(8);
      command({"chop"});
    }
    churn(8);
    CHECK(stop().status == 0);
    REQUIRE(history().bases().size() == 2);
    REQUIRE(history().boot_length() == 0);
  }

  fs::path damage_base(size_t index, const char* extension) {
    fs::path path = log_file_path(log(), history().bases().at(index), extension);
    File(path, O_WRONLY).write_at(file_size(path) / 2, "!!");
    return path;
  }

  int turn = 0;
};

TEST_CASE_FIXTURE(Upkept, "the log trims itself to its budget, and still rebuilds the ship") {
  create({"--log-budget", "64K"});
  for (int trim = 0; trim < 4; ++trim) {
    const uint64_t start = history().first_event();
    churn(40);
    if (trim != 0)
      wait_until([&] { return history().first_event() > start; });
    else
      wait_until([&] { return !history().bases().empty(); });
  }
  // A base is begun every 32 events or, if the last is still being made, by the end of a round.
  CHECK_NOTHROW(wait_until([&] { return history().last_event() - history().first_event() < 120; }));
  CHECK(stop().status == 0);
  CHECK(history().bases().size() <= 3);
  fs::remove_all(snapshots());
  restart();
  check_state();
}

TEST_CASE_FIXTURE(Upkept, "a pier remembers to keep its history, until it is given a budget") {
  create({"--keep-history"});
  const std::string large = "'" + std::string(6 << 20, 'X') + "'";
  for (int run = 0; run < 2; ++run) {
    for (int i = 0; i < 4; ++i) put("a", large);
    CHECK(stop().status == 0);
    CHECK(history().bases().empty());
    CHECK(contains(command({"info"}), "never trimmed"));
    restart(run == 0 ? Words{} : Words{"--log-budget", "1 MiB"});
  }
  wait_until([&] { return !history().bases().empty(); });
  CHECK(!contains(command({"info"}), "never trimmed"));
}

TEST_CASE_FIXTURE(Upkept, "a damaged base gives way to the one before it") {
  trim_twice();
  const char* extension = base_rock_extension;
  SUBCASE("its rock") {}
  SUBCASE("its record") { extension = base_record_extension; }
  const fs::path newest = damage_base(1, extension);
  const Exit checked = run_king({"check", pier});
  CHECK((checked.status == 1 && contains(checked.output, newest.string())));

  fs::remove_all(snapshots());
  restart();
  check_state();
  CHECK(contains(stop().errors, newest.string()));

  fs::remove_all(snapshots());
  damage_base(0, extension);
  check_failure(run_briefly(), newest.string());
}

TEST_CASE_FIXTURE(Upkept, "chop mends a pier whose bases are damaged, from its snapshot") {
  trim_twice();
  damage_base(0, base_rock_extension);
  damage_base(1, base_rock_extension);
  command({"chop", "--all"});
  CHECK(history().bases() == std::vector{history().last_event()});
  CHECK(history().first_event() == history().last_event() + 1);
  command({"check", "--replay"});
  fs::remove_all(snapshots());
  restart();
  check_state();
}

TEST_CASE_FIXTURE(Upkept, "another serf takes over a trimmed pier from its base") {
  const auto vere = cached_input("vere-3.5");
  if (!vere) return;
  trim_twice();
  restart({"--serf-bin", *vere});
  check_state();
  churn(8);
  command({"chop", "--all"});
  CHECK(stop().status == 0);
  restart();
  check_state();
}

TEST_CASE_FIXTURE(Upkept, "the commands work on a pier, running or not") {
  create({"-F", "nec"});
  put("large", "'" + std::string(300'000, 'X') + "'");
  CHECK(client->ask("[0 %upkeep %save]") == "[0 %upkeep 0 0]");
  put("large", "0");
  churn(8);
  bool is_running = true;
  SUBCASE("running") {}
  SUBCASE("killed") {
    stop(SIGKILL);
    is_running = false;
  }
  const uint64_t event = history().last_event();
  const std::string info = command({"info"});
  CHECK(contains(info, "~nec (fake)"));
  CHECK(contains(info, fmt::format("events 1 to {}", event)));
  CHECK(contains(info, is_running ? "running" : "stopped"));
  CHECK(contains(command({"check", "--replay"}),
                 fmt::format("every mug agrees, to event {}", event)));

  REQUIRE(tree_bytes(snapshots()) > 300'000);
  command({"meld", "--loom", "33"});
  CHECK(tree_bytes(snapshots()) < 300'000);
  command({"pack"});
  const fs::path rock = pier / fmt::format(".urb/roc/{}.jam", event);
  CHECK(contains(command({"cram"}), rock.string()));
  command({"chop", "--all"});
  CHECK(tree_bytes(log()) < 100'000);

  if (is_running) {
    check_failure(run_king({"play", pier}), "locked");
  } else {
    restart();
  }
  churn(2);
  stop();
  command({"queu", "-r", std::to_string(event)});
  CHECK(fs::exists(rock));
  restart();
  check_state();
}

TEST_CASE_FIXTURE(Upkept, "queu refuses a rock that the log does not vouch for") {
  create();
  churn(4);
  const uint64_t event = history().last_event();
  command({"cram"});
  churn(1);
  stop();
  const auto rock = [&](uint64_t at) { return pier / fmt::format(".urb/roc/{}.jam", at); };
  check_failure(run_king({"queu", "-r", "5", pier}), "there is no");
  fs::copy_file(rock(event), rock(event + 1));
  check_failure(run_king({"queu", "-r", std::to_string(event + 1), pier}), "is not the state");
  fs::resize_file(rock(event), 999);
  check_failure(run_king({"queu", "-r", std::to_string(event), pier}), "cannot load");
  restart();
  check_state();
  CHECK(!contains(stop().errors, "replaying"));
}

TEST_CASE_FIXTURE(Upkept, "play moves the snapshot, and never the log") {
  create();
  churn(8);
  stop();
  const uint64_t event = history().last_event();
  command({"play", "-n", std::to_string(event - 3)});
  CHECK(contains(command({"info"}), fmt::format("snapshot: event {},", event - 3)));
  check_failure(run_king({"play", "-n", "1.000", pier}), "no event 1000");
  check_failure(run_king({"play", "-n", "2", pier}), "boot sequence");
  command({"play", "-f"});
  CHECK(contains(command({"info"}), fmt::format("snapshot: event {},", event)));
}

TEST_CASE_FIXTURE(Upkept, "an idle ship's serf exits, and wakes for an event, a peek or a timer") {
  create({"--hibernate", "0.05"});
  const auto await_sleep = [this] {
    wait_until([this] { return contains(client->ask("[0 %peel /info]"), "[%hibernating 0 0]"); });
    CHECK(serf_id() == 0);
  };
  await_sleep();
  churn(4);
  await_sleep();
  check_state();
  CHECK(client->ask("[0 %ovum %$ /store %wait 1 %put %later 2]") == "[0 %news %done]");
  const uint64_t event = history().last_event();
  wait_until([&] { return history().last_event() > event; });
  CHECK(get("later") == "2");
  await_sleep();
  const Exit exit = stop();
  CHECK((exit.status == 0 && !contains(exit.errors, "starting another")));
}

TEST_CASE_FIXTURE(PierFixture, "an idle king gives back the memory of a large request") {
  create();
  put("large", "'" + std::string(40 << 20, 'X') + "'");
  CHECK(get("large").size() > 40 << 20);
  CHECK_NOTHROW(wait_until([this] { return private_bytes(king->id()) < 8 << 20; }));
}

TEST_CASE_FIXTURE(Obedient, "behind an endless event and a full queue, a client can still act") {
  start(endless_loop);
  await_busy_serf();
  std::vector<std::unique_ptr<Client>> floods;
  for (int flood = 0; flood < 3; ++flood) {
    Client& flooder = *floods.emplace_back(std::make_unique<Client>(pier));
    std::string frames;
    for (int i = 0; i < 250; ++i) frames += flooder.frame("[2 %ovum %$ /test %do 1 ~ 7]");
    flooder.socket().write(frames);
  }
  const auto queue_is_full = [&] {
    return contains(Client(pier).ask("[0 %peel /info]"), "[%queue 0 51");
  };
  wait_until(queue_is_full);
  CHECK(run_king({"interrupt", pier}).output == "interrupted the running event\n");
  CHECK(client->receive() == "[1 %news %done]");
  for (const auto& flooder : floods) CHECK(flooder->receive() == "[2 %news %done]");
}

TEST_CASE_FIXTURE(Obedient, "one SIGTERM ends a ship that has endless events queued") {
  for (int i = 0; i < 3; ++i) start(endless_loop);
  await_busy_serf();
  CHECK(stop().status == 0);
  CHECK(run_briefly().status == 0);
}

// Each archive is named for the commit whose king wrote it, and was then killed.
TEST_CASE_FIXTURE(Upkept, "the piers of earlier releases open whole") {
  for (const auto& archive : fs::directory_iterator(source_path("tests/king/released"))) {
    fs::remove_all(pier);
    REQUIRE(run({"/usr/bin/env", {"tar", "-xzf", archive.path(), "-C", folder.path()}}).status ==
            0);
    command({"check", "--replay"});
    for (int start = 0; start < 2; ++start) {
      restart();
      CHECK(get("saved") == "1 2");
      CHECK(get("logged") == "'after the snapshot'");
      command({"chop", "--all"});
      const Exit exit = stop();
      CHECK((exit.status == 0 && !contains(exit.errors, "replaying")));
    }
  }
}

TEST_CASE_FIXTURE(PierFixture, "-I runs the event in a file") {
  create();
  stop();
  const fs::path file = folder.path() / "ovum";
  Heap heap;
  write_file_durably(file, jam(parse_noun(heap, "[[0 /store] %put %a 7]")));
  CHECK(run_briefly({"-I", file}).status == 0);
  restart();
  CHECK(get("a") == "7");
  stop();
  write_file_durably(file, jam(parse_noun(heap, "[1 2]")));
  check_failure(run_briefly({"-I", file}), "jam of an event");
}

}  // namespace
}  // namespace fief::test
