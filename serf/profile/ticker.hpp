// The profiler's clock. It runs only while Nock does, so an idle serf is never woken.
#pragma once

#include <chrono>
#include <csignal>

#include "serf/nock/machine.hpp"
#include "serf/signals.hpp"

namespace fief {

using Nanoseconds = std::chrono::nanoseconds;

Nanoseconds thread_cpu_time();

struct Tick {
  const void* instruction;  // The one that was interrupted.
  Nanoseconds weight;       // The processor time since the tick that was last taken.
};

// Each tick has the machine poll. A process has at most one ticker, which starts paused.
class Ticker {
 public:
  Ticker(Machine& machine, Nanoseconds period);

  // Goes on from where it was paused, so that computations shorter than the period are seen too.
  void resume(Nanoseconds least_wait = {});
  void pause();

  [[nodiscard]] bool has_ticked() const { return has_ticked_ != 0; }
  // The latest tick. Requires `has_ticked`, and that the ticker is paused.
  Tick take();

 private:
  static void on_signal(int signal, siginfo_t* info, void* context);

  Machine& machine_;
  Nanoseconds period_;
  SignalTimer timer_;
  Nanoseconds until_next_;
  std::chrono::steady_clock::time_point first_due_;
  // These three are readings of `thread_cpu_time`.
  Nanoseconds paused_at_{};
  Nanoseconds counted_to_{};
  Nanoseconds ticked_at_{};
  const void* instruction_ = nullptr;
  volatile std::sig_atomic_t has_ticked_ = 0;
};

}  // namespace fief
