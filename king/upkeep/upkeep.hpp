// Looks after a running ship's files: takes snapshots, trims the log, and watches the disk.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <thread>

#include "king/pier.hpp"
#include "king/work_queue.hpp"

namespace fief {

struct UpkeepOptions {
  std::chrono::milliseconds snapshot_interval{};
  // Without one, it follows the size of the state.
  std::optional<uint64_t> log_budget;
};

class Upkeep {
 public:
  using OnDone = WorkQueue::OnDone;

  Upkeep(Loop& loop, Heap& heap, Console& console, WorkQueue& queue, const PierFolder& pier,
         UpkeepOptions options);

  void start();
  // Call between turns of the loop.
  void poll();
  // Gives up any trimming. Nothing may be asked for afterwards.
  void stop();

  // Takes a snapshot soon, unless one is on its way or the last is up to date.
  void save();
  // As Ship::maintain.
  bool perform(Noun task, OnDone on_done);

 private:
  struct Chop {
    size_t kept_count;
    OnDone on_done;
  };

  void compact(Noun way, OnDone on_done);
  void cram(OnDone on_done);
  void chop(Chop wish);
  void begin_chop();
  void on_base_made();
  void end_chop(const std::optional<std::string>& failure);
  void check_budget();
  void check_room();
  [[nodiscard]] uint64_t snapshot_bytes() const;

  Heap& heap_;
  Console& console_;
  WorkQueue& queue_;
  const PierFolder& pier_;
  UpkeepOptions options_;
  Timer snapshot_timer_;
  bool is_started_ = false;
  bool is_stopped_ = false;
  bool is_save_waiting_ = false;

  // Both are read against the queue's `logged_bytes`.
  uint64_t next_check_ = 0;
  int64_t logged_at_base_ = 0;
  uint64_t logged_when_timed_ = 0;
  std::chrono::steady_clock::time_point checked_at_;
  uint64_t warned_room_ = UINT64_MAX;

  std::deque<Chop> chops_;  // The first is under way.
  uint64_t base_event_ = 0;
  std::optional<std::string> base_failure_;  // The thread's, until it is joined.
  Waker base_waker_;
  std::jthread base_maker_;
};

// Moves a rock that a serf wrote to where users look for it, and gives that path.
std::filesystem::path publish_rock(const PierFolder& pier, const std::filesystem::path& rock);

}  // namespace fief
