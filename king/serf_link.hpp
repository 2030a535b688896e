// Keeps a serf running, with its state at the end of the log.
//
// Every start goes the same way, whether the pier is new, the king has just opened it, or the last
// serf has died: spawn the serf, check its snapshot against the log, and replay what follows.
// A snapshot is only a cache. If it is unusable, the link replays the whole log instead.
#pragma once

#include <chrono>
#include <deque>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "common/heap.hpp"
#include "king/console.hpp"
#include "king/event_log.hpp"
#include "king/serf_process.hpp"

namespace fief {

struct SerfOptions {
  std::filesystem::path executable;
  SerfArguments arguments;
};

[[noreturn]] void report_bad_plea();

// What cannot be put right throws, from `poll` or from the loop.
class SerfLink {
 public:
  struct Callbacks {
    // The serf has caught up with the log. Its snapshot is at `saved_event`.
    std::function<void(uint64_t saved_event)> on_ready;
    // A plea, [tag reply], that answers the oldest open writ.
    std::function<void(Noun tag, Noun reply)> on_reply;
    // A serf that was ready has died. Every event that it answered must be in the log on return.
    std::function<void()> on_lost;
  };

  SerfLink(Loop& loop, Heap& heap, Console& console, SerfOptions options, Callbacks callbacks);
  ~SerfLink();

  // The serf is already starting, so the caller can open the log meanwhile. Call before the loop
  // runs.
  void attach(EventLog& log) { log_ = &log; }
  // Deals with a serf that has ended. Call between turns of the loop.
  void poll();

  [[nodiscard]] bool is_ready() const { return phase_ == Phase::ready; }
  [[nodiscard]] bool is_closed() const { return phase_ == Phase::closed; }

  // These require `is_ready`.
  void send(std::string_view jammed) { process_->send(jammed); }
  void interrupt() { process_->interrupt(); }
  void close();

 private:
  enum class Phase { starting, rejected, replaying, ready, closing, closed };

  // A %play that has not been answered.
  struct Play {
    uint64_t last_event;
    uint32_t mug;
    size_t size;
  };

  void spawn();
  void on_text(std::string_view line);
  void on_plea(std::string_view jammed);
  void on_ripe(Noun ripe);
  void on_played(Noun reply);
  void replay();
  void on_exit(SerfExit exit);
  void rebuild(std::string_view reason);
  void show_progress();
  [[nodiscard]] std::filesystem::path spare_directory() const;

  Loop& loop_;
  Heap& heap_;
  Console& console_;
  SerfOptions options_;
  Callbacks callbacks_;
  EventLog* log_ = nullptr;
  Phase phase_ = Phase::starting;
  std::optional<SerfProcess> process_;
  std::string last_words_;  // Why a serf that will not start says that it will not.
  bool has_snapshot_ = false;
  bool is_rebuilding_ = false;
  int fruitless_deaths_ = 0;  // Since the last reply.

  std::optional<EventLog::Reader> reader_;
  uint64_t saved_event_ = 0;
  uint64_t played_event_ = 0;
  std::deque<Play> plays_;
  size_t play_bytes_ = 0;
  Timer progress_timer_;
  std::chrono::steady_clock::time_point started_;
};

}  // namespace fief
