// The %loop and %jinx hints that are in force. Each stops a computation that would not end.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "common/collector.hpp"

namespace fief {

class Guards {
 public:
  // What to go back to when a +mink or an event ends, since a crash leaves no hint in order.
  struct Mark {
    size_t loop_count = 0;
    size_t loop_floor = 0;
    size_t deadline_count = 0;
  };

  // `on_overdue` is called from another thread.
  explicit Guards(std::function<void()> on_overdue) : on_overdue_(std::move(on_overdue)) {}

  // False if the same formula is already running on the same subject, at this level. It may take
  // a few turns of a cycle to notice.
  bool enter_loop(Noun formula, Noun subject);
  void leave_loop() { loops_.pop_back(); }

  // `duration` is a @dr. With 0 or a cell, only the deadlines around this one hold.
  void enter_deadline(Noun duration);
  void leave_deadline() { deadlines_.pop_back(); }
  // `on_overdue` may come early, for a deadline that has been left. Call this after each time.
  void set_alarm();
  [[nodiscard]] bool is_overdue() const {
    return !deadlines_.empty() && Clock::now() >= deadlines_.back();
  }

  Mark enter_level();
  void leave_level(Mark mark);
  void trace(Collector& collector);

 private:
  using Clock = std::chrono::steady_clock;

  struct Loop {
    Noun formula;
    Noun subject;
  };

  void watch(const std::stop_token& stop);

  std::vector<Loop> loops_;
  size_t loop_floor_ = 0;
  size_t traced_count_ = 0;
  std::vector<Clock::time_point> deadlines_;  // Each is the earliest so far.

  std::function<void()> on_overdue_;
  std::mutex mutex_;
  std::condition_variable_any alarm_changed_;
  Clock::time_point alarm_ = Clock::time_point::max();
  std::jthread watcher_;
};

}  // namespace fief
