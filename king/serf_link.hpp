// Keeps a serf running, with its state at the end of the log.
//
// Every start goes the same way, whether the pier is new, the king has just opened it, or the last
// serf has died: spawn the serf, check its snapshot against the log, and replay what follows.
// A snapshot is only a cache. If it is unusable, the link rebuilds the state from the newest base
// that is sound, or else from the boot sequence.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/heap.hpp"
#include "king/base.hpp"
#include "king/console.hpp"
#include "king/history.hpp"
#include "king/replay.hpp"
#include "king/serf_process.hpp"

namespace fief {

// The king's nouns are short-lived, so a nursery that stays in the processor's cache is enough.
inline constexpr size_t king_nursery_bytes = size_t{256} << 10;

struct SerfOptions {
  std::filesystem::path executable;
  SerfArguments arguments;
  // Where to stop replaying, if not at the log's end.
  std::optional<uint64_t> last_event = {};
  // A state to start from in place of the snapshot.
  std::optional<Rock> rock = {};
  // Whether to pass over the snapshot, and start as far back as the log goes.
  bool replays_all = false;
};

// What cannot be put right throws, from `poll` or from the loop.
class SerfLink {
 public:
  struct Callbacks {
    // The serf has caught up with the log. Its snapshot is at `saved_event`.
    std::function<void(uint64_t saved_event)> on_ready;
    // A plea, [tag reply], that answers the oldest open writ.
    std::function<void(Noun tag, Noun reply)> on_reply;
    // A serf that was ready has died. Every event that it answered must be in the log on return.
    std::function<void(const std::string& cause)> on_lost;
  };

  SerfLink(Loop& loop, Heap& heap, Console& console, SerfOptions options, Callbacks callbacks);
  ~SerfLink();

  // The serf is already starting, so the caller can open the log meanwhile. Call before the loop
  // runs.
  void attach(const History& history) { history_ = &history; }
  // Deals with a serf that has ended. Call between turns of the loop.
  void poll();
  // Starts another serf, in place of one that has closed or whose state is not wanted.
  void restart();
  // The deaths so far had a cause that does not lie with the serf.
  void excuse_deaths() { fruitless_deaths_ = 0; }

  [[nodiscard]] bool is_ready() const { return phase_ == Phase::ready; }
  [[nodiscard]] bool is_closed() const { return phase_ == Phase::closed; }
  [[nodiscard]] const SerfOptions& options() const { return options_; }
  // The newest Hoon that the serf says it can run.
  [[nodiscard]] uint64_t hoon_kelvin() const { return hoon_kelvin_; }
  [[nodiscard]] uint32_t mug_when_ready() const { return mug_; }
  [[nodiscard]] uint64_t death_count() const { return death_count_; }

  // These require `is_ready`.
  void send(std::string_view jammed);
  SerfProcess& process() { return *process_; }
  [[nodiscard]] const SerfProcess& process() const { return *process_; }
  void close();

 private:
  enum class Phase { starting, adopting, rejected, replaying, ready, closing, closed };

  void spawn();
  void on_tick();
  void on_text(std::string_view line);
  void on_plea(std::string_view jammed);
  void on_ripe(Noun ripe);
  void reject(std::string reason);
  void become_ready();
  void on_exit(const SerfExit& exit);
  void rebuild(const std::string& reason);
  void set_snapshot_aside();
  void choose_start(std::string trouble);
  [[nodiscard]] uint64_t goal() const {
    return options_.last_event.value_or(history_->last_event());
  }
  [[nodiscard]] std::vector<uint64_t> starts() const;
  [[nodiscard]] std::filesystem::path spare_directory() const;

  Loop& loop_;
  Heap& heap_;
  Console& console_;
  SerfOptions options_;
  Callbacks callbacks_;
  const History* history_ = nullptr;
  Phase phase_ = Phase::starting;
  std::optional<SerfProcess> process_;
  std::optional<Replay> replay_;
  std::string last_words_;  // Why a serf that will not start says that it will not.
  std::string rejection_;   // What is wrong with the snapshot. Empty if it is merely old or absent.
  uint64_t hoon_kelvin_ = 0;
  uint32_t mug_ = 0;
  uint64_t saved_event_ = 0;
  uint64_t open_count_ = 0;
  bool has_snapshot_ = false;
  int fruitless_deaths_ = 0;  // Since the last reply.
  uint64_t death_count_ = 0;

  bool is_rebuilding_ = false;
  std::vector<uint64_t> untried_starts_;  // The next is last. 0 is the boot sequence.
  std::optional<Rock> rock_;              // The one that the rebuilding starts from.
  bool is_rock_adopted_ = false;

  Timer ticker_;
  bool is_ticking_ = false;
  std::chrono::steady_clock::time_point started_;
};

}  // namespace fief
