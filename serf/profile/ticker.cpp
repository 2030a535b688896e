#include "serf/profile/ticker.hpp"

#include <ucontext.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "common/error.hpp"

namespace fief {
namespace {

Ticker* the_ticker = nullptr;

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
  return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

// A timer on processor time fires only at the scheduler's ticks, which are too few. So this one
// follows the wall clock, and each tick is weighed in processor time.
Ticker::Ticker(Machine& machine, Nanoseconds period)
    : machine_(machine), period_(period), timer_(CLOCK_MONOTONIC, SIGRTMIN), until_next_(period) {
  the_ticker = this;
  struct sigaction action {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  ensure(sigaction(SIGRTMIN, &action, nullptr) == 0, "cannot handle a signal");
}

void Ticker::resume(Nanoseconds least_wait) {
  counted_to_ += thread_cpu_time() - paused_at_;
  const Nanoseconds wait = std::max(until_next_, least_wait);
  first_due_ = std::chrono::steady_clock::now() + wait;
  using std::chrono::microseconds;
  timer_.set(ceil<microseconds>(wait), ceil<microseconds>(period_));
}

void Ticker::pause() {
  timer_.set({});
  const Nanoseconds overdue = std::chrono::steady_clock::now() - first_due_;
  until_next_ = overdue < Nanoseconds() ? -overdue : period_ - overdue % period_;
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
