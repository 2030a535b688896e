#include "serf/profile/ticker.hpp"

#include <ucontext.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "common/error.hpp"

namespace fief {
namespace {

Ticker* the_ticker = nullptr;

timespec to_timespec(Nanoseconds time) {
  return {time.count() / 1'000'000'000, time.count() % 1'000'000'000};
}

Nanoseconds from_timespec(timespec time) {
  return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

const void* interrupted_instruction([[maybe_unused]] const ucontext_t& context) {
#ifdef __x86_64__
  return std::bit_cast<const void*>(context.uc_mcontext.gregs[REG_RIP]);
#else
  return nullptr;
#endif
}

}  // namespace

Nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return from_timespec(time);
}

// A timer on processor time fires only at the scheduler's ticks, which are too few. So this one
// follows the wall clock, and each tick is weighed in processor time.
Ticker::Ticker(Machine& machine, Nanoseconds period)
    : machine_(machine), period_(period), until_next_(period) {
  the_ticker = this;
  struct sigaction action {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGRTMIN;
  if (sigaction(SIGRTMIN, &action, nullptr) != 0 ||
      timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) {
    throw_system_error("cannot make the profiler's timer");
  }
}

Ticker::~Ticker() {
  timer_delete(timer_);
  std::signal(SIGRTMIN, SIG_IGN);
}

void Ticker::resume(Nanoseconds least_wait) {
  counted_to_ += thread_cpu_time() - paused_at_;
  // A wait of zero would leave the timer off.
  const Nanoseconds wait = std::max({until_next_, least_wait, Nanoseconds(1)});
  const itimerspec schedule{to_timespec(period_), to_timespec(wait)};
  timer_settime(timer_, 0, &schedule, nullptr);
}

void Ticker::pause() {
  const itimerspec off{};
  itimerspec before{};
  timer_settime(timer_, 0, &off, &before);
  until_next_ = from_timespec(before.it_value);
  paused_at_ = thread_cpu_time();
}

Tick Ticker::take() {
  has_ticked_ = 0;
  return {instruction_, ticked_at_ - std::exchange(counted_to_, ticked_at_)};
}

void Ticker::on_signal(int /*signal*/, siginfo_t* /*info*/, void* context) {
  Ticker& ticker = *the_ticker;
  ticker.instruction_ = interrupted_instruction(*static_cast<ucontext_t*>(context));
  ticker.ticked_at_ = thread_cpu_time();
  ticker.has_ticked_ = 1;
  ticker.machine_.request_poll();
}

}  // namespace fief
