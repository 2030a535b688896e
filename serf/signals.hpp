// The serf's signals. Each sets a flag or writes bytes; none jumps.
#pragma once

#include <chrono>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace fief {

class Machine;

// Handlers do not nest, and system calls that they interrupt go on.
void handle_signal(int signal, void (*handler)(int));
// Has SIGSEGV and SIGBUS go to `recover`, which says whether the access can be tried again.
void handle_faults(bool (*recover)(int signal, const void* address));

// Has this process end when its parent does.
void exit_with_parent();

// Sends a signal when a clock has run for a time.
class SignalTimer {
 public:
  SignalTimer(clockid_t clock, int signal);
  ~SignalTimer();
  SignalTimer(const SignalTimer&) = delete;
  SignalTimer& operator=(const SignalTimer&) = delete;

  // A delay of 0 stops it. With an interval, it repeats.
  void set(std::chrono::microseconds delay, std::chrono::microseconds interval = {}) const;

 private:
  timer_t timer_{};
};

// While this exists, SIGINT, SIGTERM and time limits interrupt the machine's computations, and
// it is sampled for `king jets`.
class Interrupts {
 public:
  explicit Interrupts(Machine& machine);
  ~Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;

  // Runs `compute` with a limit on its CPU time, or with none if that is 0. A signal that came
  // before it is ignored.
  template <typename Compute>
  auto run(uint64_t limit_ms, Compute compute) {
    cancel();
    if (limit_ms != 0) limit_.set(std::chrono::milliseconds(limit_ms));
    const auto result = compute();
    if (limit_ms != 0) limit_.set({});
    return result;
  }

 private:
  void cancel();

  Machine& machine_;
  SignalTimer limit_;
  SignalTimer samples_;
};

}  // namespace fief
