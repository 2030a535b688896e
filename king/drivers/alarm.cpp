#include "king/drivers/alarm.hpp"

#include <algorithm>

#include "common/aura.hpp"
#include "king/boot.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

// The loop's clock does not follow the calendar through a suspend or an adjustment.
constexpr milliseconds longest_sleep = 1min;
constexpr milliseconds first_retry = 250ms;
constexpr milliseconds last_retry = 10min;

Time now() { return std::chrono::system_clock::now(); }

class AlarmDriver final : public Driver {
 public:
  AlarmDriver(Loop& loop, Heap& heap, Console& console)
      : heap_(heap), console_(console), timer_(loop, [this] { ring(); }) {}

  void start(Ship& ship) override {
    ship_ = &ship;
    ship.plan(heap_.tuple(heap_.tuple("b", "behn", instance_knot(), 0), "born", 0), {});
  }

  bool apply(const Effect& effect) override {
    if (!effect.tag.is("doze"_tas)) return false;
    if (const auto date = effect.data.is_cell() ? to_date(effect.data.tail()) : std::nullopt) {
      set(to_time(*date));
    } else {
      timer_.stop();
    }
    return true;
  }

 private:
  void set(Time due) {
    due_ = due;
    const Time start = now();
    const auto delay = std::clamp<Time>(due, start, start + longest_sleep) - start;
    timer_.start(std::chrono::ceil<milliseconds>(delay));
  }

  void ring() {
    if (now() < due_) return set(due_);
    ship_->plan(heap_.tuple(heap_.tuple("b", "behn", 0), "wake", 0),
                [this](std::optional<Noun> goofs) { on_woken(goofs); });
  }

  // A %doze follows each %wake, and replaces this alarm. Should none come, timers must not stop.
  void on_woken(std::optional<Noun> goofs) {
    if (goofs && is_for_lack_of_room(*goofs)) return set(now() + 1s);
    if (goofs) console_.trace_all("behn", *goofs);
    set(now() + (goofs ? retry_ : last_retry));
    retry_ = goofs ? std::min(2 * retry_, last_retry) : first_retry;
  }

  Heap& heap_;
  Console& console_;
  Timer timer_;
  Ship* ship_ = nullptr;
  Time due_;
  milliseconds retry_ = first_retry;
};

}  // namespace

std::unique_ptr<Driver> make_alarm_driver(Loop& loop, Heap& heap, Console& console) {
  return std::make_unique<AlarmDriver>(loop, heap, console);
}

}  // namespace fief
