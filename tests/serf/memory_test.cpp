// The serf's memory: as its state grows, when it is idle, and when an event runs away.
#include <sys/resource.h>

#include "common/region.hpp"
#include "tests/serf/fixture.hpp"

namespace fief::test {
namespace {

constexpr std::string_view asks_for_save = "[[[0 %arvo 0] %save 0] 0]";

struct MemoryFixture : Fixture {
  [[nodiscard]] uint64_t megabytes(std::string_view label) const {
    return process_figure(serf->id(), "status", label) >> 10;
  }
};

TEST_CASE_FIXTURE(MemoryFixture, "a state outgrows the memory limit, and goes through its upkeep") {
  environment = {"FIEF_MEMORY_MB=128"};
  constexpr uint64_t count = 1'000'000;
  boot();
  for (uint64_t round = 0; round < 6; ++round) {
    CHECK(push(count_up(round * count, (round + 1) * count)) == asks_for_save);
    CHECK(megabytes("RssAnon:") < 64);
    if (round % 2 == 1) save();  // A king may be slow to obey.
  }
  CHECK(size() > 128 << 20);
  ask("[%live %meld ~]");
  save("cram");
  arguments.rock_event = event;
  start();
  CHECK(serf->ripe_mug() == kernel_mug);
  CHECK(megabytes("RssAnon:") < 64);
}

TEST_CASE_FIXTURE(MemoryFixture, "a long replay saves as it goes") {
  arguments.loom_bits = 20;
  boot();
  ask(fmt::format("[%play 2 [1 /a %do [1 0] {}] [2 /a %do [1 0] 0 1] ~]", count_up(0, 100'000)));
  start();
  CHECK(serf->ripe_event() == 2);
}

TEST_CASE_FIXTURE(MemoryFixture, "with no room on the disk, new state waits in memory") {
  arguments.loom_bits = 20;
  boot();
  save();
  rlimit limit{100'000, RLIM_INFINITY};
  REQUIRE(prlimit(serf->id(), RLIMIT_FSIZE, &limit, nullptr) == 0);
  CHECK(push(count_up(0, 100'000)) == "0");
  CHECK(size() < 100'000);
  limit.rlim_cur = RLIM_INFINITY;
  REQUIRE(prlimit(serf->id(), RLIMIT_FSIZE, &limit, nullptr) == 0);
  save();
  start();
  CHECK(serf->ripe_mug() == kernel_mug);
}

TEST_CASE_FIXTURE(MemoryFixture, "a runaway event fails within the limit, and gives it all back") {
  environment = {"FIEF_MEMORY_MB=256"};
  std::string formula;
  SUBCASE("cells") { formula = count_up(1, 0); }
  SUBCASE("recursion") { formula = "[8 [1 4 9 2 0 1] 9 2 0 1]"; }
  SUBCASE("atoms") { formula = "[7 [[1 9 2 [0 2] [4 0 6] 0 3] 0 1] 9 2 0 1]"; }
  boot();
  push(heap.cord(std::string(4 << 20, 'x')));
  CHECK(untyped_text(*slot(serf->ask(writ_to_do(formula, "~")), 30)) == "[%meme 0]");
  CHECK(megabytes("VmHWM:") < 256);
  CHECK(megabytes("RssAnon:") < 32);
  CHECK(push("[1 0]") == "0");
}

TEST_CASE_FIXTURE(MemoryFixture, "an idle serf gives back its memory, and then does not stir") {
  boot();
  push(count_up(0, 2'000'000));
  REQUIRE(megabytes("RssAnon:") > 40);
  REQUIRE(comes_to_hold([&] { return megabytes("RssAnon:") < 16; }));
  const auto wakings = [&] {
    return process_figure(serf->id(), "status", "voluntary_ctxt_switches:");
  };
  CHECK(comes_to_hold([&] {
    const uint64_t before = wakings();
    std::this_thread::sleep_for(std::chrono::milliseconds(1200));
    return wakings() == before;
  }));
  CHECK(ask("[%peek 0 ~ 0 4]") == "[%peek %done 0x1e847f]");
  save();
  start();
  CHECK(serf->ripe_mug() == kernel_mug);
}

TEST_CASE("the memory limit is the least of any control group above the process") {
  const TempDir root;
  const auto write = [&](const char* path, std::string_view text) {
    create_directories_durably((root.path() / path).parent_path());
    write_file_durably(root.path() / path, text);
  };
  CHECK(control_group_limit(root.path()) == SIZE_MAX);
  SUBCASE("version 1, in a container") {
    write("proc/self/cgroup", "5:pids:/a\n4:memory:/docker/a:b\n0::/\n");
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  }
  SUBCASE("version 2") {
    write("proc/self/cgroup", "0::/a/b/c\n");
    write("sys/fs/cgroup/a/memory.max", "9000\n");
    write("sys/fs/cgroup/a/b/memory.max", "5000\n");
    write("sys/fs/cgroup/a/b/c/memory.max", "max\n");
  }
  CHECK(control_group_limit(root.path()) == 5000);
}

}  // namespace
}  // namespace fief::test
