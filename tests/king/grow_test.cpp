// What a ship takes of memory and disk, as its state or its history grows.
#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "common/equal.hpp"
#include "common/protocol.hpp"
#include "king/client.hpp"
#include "king/process_usage.hpp"
#include "king/sizes.hpp"
#include "tests/kernels/support.hpp"

namespace fief::test {
namespace {

constexpr uint64_t max_private_bytes = uint64_t{1} << 30;
// Every other piece is an atom, and the rest are lists of numbers.
constexpr uint64_t piece_bytes = uint64_t{24} << 20;
constexpr uint64_t list_length = piece_bytes / sizeof(Cell);

// Of all the processes under this one, together.
uint64_t private_bytes_under(pid_t process) {
  uint64_t bytes = 0;
  std::error_code failure;  // Processes come and go.
  for (fs::directory_iterator task(fmt::format("/proc/{}/task", process), failure), end;
       !failure && task != end; task.increment(failure)) {
    std::ifstream children(task->path() / "children");
    for (pid_t child = 0; children >> child;)
      bytes += private_bytes(child) + private_bytes_under(child);
  }
  return bytes;
}

struct Growth : PierFixture {
  void step(std::string_view name, const std::function<void()>& work) const {
    uint64_t peak = 0;
    const auto start = std::chrono::steady_clock::now();
    {
      const std::jthread watcher([&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
          peak = std::max(peak, private_bytes_under(getpid()));
        }
      });
      work();
    }
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    fmt::print("{:14} {:8.2f} s   {:5} MiB private   {:6} MiB snapshot   {:6} MiB log\n", name,
               time.count(), peak >> 20, tree_bytes(snapshots()) >> 20,
               tree_bytes(pier / ".fief/log") >> 20);
    std::fflush(stdout);
    CHECK(peak < max_private_bytes);
  }

  static std::string key(uint64_t index) { return fmt::format("piece-{}", index); }

  // No two are equal.
  Noun piece(uint64_t index) {
    if (index % 2 == 0) {
      Noun list;
      for (uint64_t i = 0; i < list_length; ++i) list = heap.tuple(index * list_length + i, list);
      return list;
    }
    const std::span<uint64_t> limbs = heap.begin_atom(piece_bytes / sizeof(uint64_t));
    for (uint64_t i = 0; i < limbs.size(); ++i) limbs[i] = index << 32 | i;
    return heap.finish_atom(limbs);
  }

  void grow() {
    for (uint64_t index = 0; index < piece_count; ++index, heap.collect()) {
      const Noun put =
          heap.tuple("ovum", 0, heap.tuple("store", 0), "put", key(index), piece(index));
      REQUIRE(untyped_text(ask_ship(heap, pier, put)) == "[%news %done]");
    }
  }

  void read() {
    for (uint64_t index = 0; index < piece_count; ++index, heap.collect()) {
      const Noun reply = ask_ship(heap, pier, heap.tuple("peek", 0, "store", key(index), 0));
      REQUIRE(equal(reply, heap.tuple("peek", 0, "noun", piece(index))));
    }
  }

  const char* size = std::getenv("FIEF_GROW_GIB");
  double gibibytes = size != nullptr ? std::stod(size) : 0.1;
  uint64_t piece_count = static_cast<uint64_t>(gibibytes * (1 << 30)) / piece_bytes + 1;
  Heap heap;
};

// Prints each step's time and peak private memory. scripts/grow runs this at full size.
TEST_CASE_FIXTURE(Growth, "a state is bounded by the disk, not by memory") {
  create();
  step("grow", [&] { grow(); });
  step("stop", [&] { REQUIRE(stop().status == 0); });
  CHECK(tree_bytes(snapshots()) >= piece_count * piece_bytes);
  step("restart", [&] { restart(); });
  put("small", "1");
  step("small save", [&] { REQUIRE(client->ask("[0 %upkeep %save]") == "[0 %upkeep 0 0]"); });
  step("read", [&] { read(); });
  step("meld", [&] { king_says({"meld", pier}); });
  step("cram", [&] { king_says({"cram", pier}); });
  REQUIRE(stop().status == 0);
  remove_tree(snapshots());
  const fs::path rock = *fs::directory_iterator(rock_path(pier, 0).parent_path());
  step("queu", [&] { king_says({"queu", "-r", rock.stem(), pier}); });
  restart();
  step("read again", [&] { read(); });
}

TEST_CASE_FIXTURE(PierFixture, "under a million overwrites, disk and memory level off") {
  create();
  // Without trimming, the log alone would pass 150 MiB.
  const std::string filler(128, 'x');
  uint64_t most_disk = 0;
  uint64_t most_memory = 0;
  for (int round = 0; round < 10'000; ++round) {
    std::string puts;
    for (int key = 0; key < 100; ++key) {
      puts +=
          client->frame(fmt::format("[0 %ovum %$ /store %put %k{} {} '{}']", key, round, filler));
    }
    client->socket().write(puts);
    for (int key = 0; key < 100; ++key) REQUIRE(client->receive() == "[0 %news %done]");
    if (round % 100 != 0) continue;
    most_disk = std::max(most_disk, tree_bytes(pier));
    most_memory =
        std::max(most_memory, private_bytes(king->id()) + private_bytes_under(king->id()));
  }
  fmt::print("at most {} on disk, and {} of private memory\n", format_bytes(most_disk),
             format_bytes(most_memory));
  CHECK(most_disk < 64 << 20);
  CHECK(most_memory < 128 << 20);
  CHECK(get("k99") == fmt::format("9999 %{}", filler));
}

}  // namespace
}  // namespace fief::test
