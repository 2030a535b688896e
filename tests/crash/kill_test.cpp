// Real processes, on a real disk, are killed at random moments under load.
#include <doctest/doctest.h>

#include <array>
#include <random>
#include <thread>

#include "tests/crash/store.hpp"

namespace fief::test {
namespace {

enum Victim : uint8_t { the_king, the_serf, both };

struct Killer : Store {
  // No round sends as many puts as there are keys, so every put is read back before its key is
  // reused.
  Killer() : Store(400) { flags = {"--log-budget", "256K", "--snap-time", "0.001"}; }

  void kill_soon(Victim victim) {
    std::this_thread::sleep_for(std::chrono::microseconds(random() % (1 << random() % 15)));
    pid_t serf = 0;
    if (victim != the_king) wait_until([&] { return (serf = serf_id()) != 0; });
    if (victim != the_king) kill(serf, SIGKILL);
    if (victim != the_serf) kill(king->id(), SIGKILL);
    ++counts[victim];
  }

  void kill_under_load(Victim victim) {
    const uint64_t first = sent;
    // Both are answered later, on a connection that nobody reads.
    if (random() % 4 == 0)
      Client(pier).send(random() % 2 == 0 ? "[0 %upkeep %meld]" : "[0 %upkeep %chop]");
    send(100 + random() % 100);
    REQUIRE(await(first + random() % 100));
    send(random() % 100);
    kill_soon(victim);
    const bool has_all = await(sent);
    if (victim == the_serf) {
      REQUIRE_MESSAGE(has_all, "the king did not keep serving: ", refusal);
    } else {
      unanswered_count += has_all ? 0 : 1;
      // Now and then the recovery is killed too.
      while (random() % 5 == 0) {
        start();
        kill_soon(the_king);
        --counts[the_king];
        ++recovery_count;
      }
      open();
    }
    verify();
  }

  std::mt19937_64 random{setting("FIEF_CRASH_SEED", 1)};
  std::array<uint64_t, 3> counts{};
  uint64_t unanswered_count = 0;
  uint64_t recovery_count = 0;
};

TEST_CASE_FIXTURE(Killer, "kings and serfs that are killed under load lose nothing") {
  open({"--starter", "-c"});
  for (uint64_t round = 0; round < setting("FIEF_CRASH_KILLS", 30); ++round) {
    CAPTURE(round);
    kill_under_load(static_cast<Victim>(random() % 3));
  }
  // The log is trimmed between the kills too, but this does not depend on their timing.
  command({"chop"});
  close();
  command({"check", "--replay"});
  MESSAGE("killed the king ", counts[the_king], " times, the serf ", counts[the_serf], " and both ",
          counts[both], "; ", unanswered_count, " kings died with puts unanswered, and ",
          recovery_count, " more were killed as they started; ", acknowledged, " puts were kept");
}

}  // namespace
}  // namespace fief::test
