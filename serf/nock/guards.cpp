#include "serf/nock/guards.hpp"

#include <algorithm>
#include <utility>

#include "common/equal.hpp"
#include "common/mug.hpp"
#include "common/thread.hpp"

namespace fief {

// Brent's method: a cycle is bound to come back to the entry at the last power of two.
bool Guards::enter_loop(Noun formula, Noun subject) {
  if (const size_t depth = loops_.size() - loop_floor_; depth > 0) {
    const Loop& earlier = loops_[loop_floor_ + std::bit_floor(depth) - 1];
    if (mug(earlier.subject) == mug(subject) && equal(earlier.formula, formula) &&
        equal(earlier.subject, subject)) {
      return false;
    }
  }
  traced_count_ = std::min(traced_count_, loops_.size());
  loops_.push_back({formula, subject});
  return true;
}

void Guards::enter_deadline(Noun duration) {
  Clock::time_point deadline = deadlines_.empty() ? Clock::time_point::max() : deadlines_.back();
  // A @dr has 64 bits of fraction. Anything over 2^32 seconds is as good as no limit.
  if (duration.is_atom() && !duration.is_zero() && AtomView(duration).bit_count() <= 96) {
    const AtomView view(duration);
    const std::chrono::seconds seconds(view.size() > 1 ? view.data()[1] : 0);
    const std::chrono::nanoseconds fraction((view.data()[0] >> 32) * 1'000'000'000 >> 32);
    deadline = std::min(deadline, Clock::now() + seconds + fraction);
  }
  deadlines_.push_back(deadline);
  set_alarm();
}

void Guards::set_alarm() {
  if (deadlines_.empty()) return;
  const std::lock_guard lock(mutex_);
  if (deadlines_.back() >= alarm_) return;
  alarm_ = deadlines_.back();
  alarm_changed_.notify_one();
  if (!watcher_.joinable())
    watcher_ = start_thread([this](const std::stop_token& stop) { watch(stop); });
}

void Guards::watch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const Clock::time_point awaited = alarm_;
    alarm_changed_.wait_until(lock, stop, awaited, [&] { return alarm_ != awaited; });
    if (Clock::now() < alarm_) continue;
    alarm_ = Clock::time_point::max();
    on_overdue_();
  }
}

Guards::Mark Guards::enter_level() {
  return {loops_.size(), std::exchange(loop_floor_, loops_.size()), deadlines_.size()};
}

void Guards::leave_level(Mark mark) {
  loops_.resize(mark.loop_count);
  loop_floor_ = mark.loop_floor;
  deadlines_.resize(mark.deadline_count);
}

void Guards::trace(Collector& collector) {
  for (size_t i = collector.is_minor() ? traced_count_ : 0; i < loops_.size(); ++i) {
    collector.visit(loops_[i].formula);
    collector.visit(loops_[i].subject);
  }
  traced_count_ = loops_.size();
}

}  // namespace fief
