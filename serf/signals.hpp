// The serf's signals. Each sets a flag or writes bytes; none jumps.
#pragma once

#include <sys/time.h>

#include <chrono>
#include <cstdint>

#include "serf/nock/machine.hpp"

namespace fief {

// Handlers do not nest, and system calls that they interrupt go on.
void handle_signal(int signal, void (*handler)(int));
// Sets one of the process's interval timers to fire once; 0 stops it.
void set_timer(int which, std::chrono::microseconds delay);
// Has this process end when its parent does.
void exit_with_parent();

// While this exists, SIGINT, SIGTERM and time limits interrupt the machine's computations.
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
    machine_.cancel_interrupt();
    if (limit_ms != 0) set_timer(ITIMER_PROF, std::chrono::milliseconds(limit_ms));
    const auto result = compute();
    if (limit_ms != 0) set_timer(ITIMER_PROF, {});
    return result;
  }

 private:
  Machine& machine_;
};

}  // namespace fief
