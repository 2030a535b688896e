// Grows a serf's state to a given size, and takes it through a restart, a full reading, compaction,
// a rock and back. Prints the time and the peak private memory of each step. See scripts/grow.
#include <fmt/core.h>

#include <atomic>
#include <optional>
#include <thread>

#include "common/noun_text.hpp"
#include "common/protocol.hpp"
#include "serf/loom_format.hpp"
#include "tests/serf/obedient.hpp"
#include "tests/serf/serf_process.hpp"

namespace fief::test {
namespace {

constexpr uint64_t max_private_kilobytes = 1 << 20;
// The state is a list of pieces. Every other one is an atom, and the rest are lists of numbers.
constexpr uint64_t piece_bytes = uint64_t{24} << 20;
constexpr uint64_t list_length = piece_bytes / sizeof(Cell);

void require(bool holds, std::string_view what) {
  if (!holds) throw Error(fmt::format("this does not hold: {}", what));
}

class Growth {
 public:
  Growth(std::filesystem::path program, const std::filesystem::path& directory, double gibibytes)
      : program_(std::move(program)),
        arguments_{.directory = directory},
        piece_count_(static_cast<uint64_t>(gibibytes * (1 << 30)) / piece_bytes + 1) {}

  void run() {
    step("grow", [&] { grow(); });
    step("restart", [&] { restart(); });
    step("read", [&] { read(); });
    step("compact", [&] {
      serf_->ask(parse_noun(heap_, "[%live %meld ~]"));
      live("save");
    });
    step("cram", [&] { live("cram"); });
    remove_tree(loom_path(arguments_.directory));
    step("load the rock", [&] {
      arguments_.rock_event = event_;
      restart();
      live("save");
    });
    step("read again", [&] { read(); });
  }

 private:
  void step(std::string_view name, const std::function<void()>& work) {
    uint64_t peak = 0;
    const auto start = std::chrono::steady_clock::now();
    {
      const std::jthread watcher([&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
          peak = std::max(peak, process_figure(process_, "status", "RssAnon:"));
        }
      });
      work();
    }
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    fmt::print("{:14} {:8.2f} s   {:5} MiB private   {:6} MiB loom\n", name, time.count(),
               peak >> 10, std::filesystem::file_size(loom_path(arguments_.directory)) >> 20);
    std::fflush(stdout);
    require(peak < max_private_kilobytes, "private memory stays under 1 GiB");
  }

  void restart() {
    serf_.emplace(
        heap_, Command{program_, arguments_.words(), {}, false, [&](pid_t id) { process_ = id; }});
    require(serf_->ripe_event() == event_ && serf_->ripe_mug() == mug_, "the state is as it was");
  }

  void live(std::string_view command) { serf_->ask(heap_.tuple("live", command, event_)); }

  // The formula that makes a piece. No two are equal.
  Noun piece(uint64_t index) {
    if (index % 2 == 0) {
      return parse_noun(heap_, count_up(index * list_length, (index + 1) * list_length));
    }
    const std::span<uint64_t> limbs = heap_.begin_atom(piece_bytes / sizeof(uint64_t));
    for (uint64_t i = 0; i < limbs.size(); ++i) limbs[i] = index << 32 | i;
    return heap_.tuple(1, heap_.finish_atom(limbs));
  }

  void grow() {
    restart();
    serf_->ask(parse_noun(heap_, fmt::format("[%play 1 [1 0 0 {}] ~]", obedient_kernel)));
    event_ = 1;
    for (uint64_t index = 0; index < piece_count_; ++index) {
      const Noun formula = heap_.tuple(heap_.tuple(1, 0), piece(index), 0, 1);
      const Noun reply = serf_->ask(heap_.tuple("work", 0, 1, 0, "do", formula));
      require(slot(reply, 6)->is("done"_tas), "the event succeeds");
      ++event_;
      mug_ = slot(reply, 30)->value();
      if (slot(reply, 31)->is_cell()) live("save");  // The only effect is the serf's %save.
      heap_.collect();
    }
    live("save");
  }

  // Compares every piece with a fresh copy.
  void read() {
    Root place(heap_, heap_.tuple(0, 1));
    for (uint64_t index = piece_count_; index-- > 0;) {
      const Noun formula = heap_.tuple(5, heap_.tuple(7, *place, 0, 2), piece(index));
      const Noun reply = serf_->ask(heap_.tuple("peek", 0, 0, formula));
      require(untyped_text(reply) == "[%peek %done 0]", "each piece is as it was made");
      place = heap_.tuple(7, heap_.tuple(0, 3), *place);
      heap_.collect();
    }
  }

  std::filesystem::path program_;
  SerfArguments arguments_;
  uint64_t piece_count_;
  Heap heap_;
  std::optional<SerfProcess> serf_;
  std::atomic<pid_t> process_ = 0;
  uint64_t event_ = 0;
  uint64_t mug_ = 0;
};

}  // namespace
}  // namespace fief::test

int main(int count, char** arguments) try {
  if (count != 4) throw fief::Error("usage: grow SERF_BIN DIR GIB");
  fief::test::Growth(arguments[1], arguments[2], std::stod(arguments[3])).run();
} catch (const std::exception& error) {
  fmt::print(stderr, "grow: {}\n", error.what());
  return EXIT_FAILURE;
}
