#include "serf/signals.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "common/error.hpp"

namespace fief {
namespace {

constexpr int interrupting_signals[] = {SIGINT, SIGTERM, SIGPROF};

Machine* interruptible = nullptr;

void interrupt(int signal) {
  interruptible->interrupt(signal == SIGINT    ? "intr"_tas
                           : signal == SIGTERM ? "term"_tas
                                               : "alrm"_tas);
}

}  // namespace

void handle_signal(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  ensure(sigaction(signal, &action, nullptr) == 0, "cannot handle a signal");
}

void set_timer(int which, std::chrono::microseconds delay) {
  const itimerval timer{{}, {delay.count() / 1'000'000, delay.count() % 1'000'000}};
  ensure(setitimer(which, &timer, nullptr) == 0, "cannot set a timer");
}

// The signal also comes when only the thread that started this process ends.
void exit_with_parent() {
  static const pid_t parent = getppid();
  handle_signal(SIGUSR1, [](int /*signal*/) {
    if (getppid() != parent) _exit(EXIT_FAILURE);
  });
  prctl(PR_SET_PDEATHSIG, SIGUSR1);
}

Interrupts::Interrupts(Machine& machine) : machine_(machine) {
  interruptible = &machine;
  for (const int signal : interrupting_signals) handle_signal(signal, interrupt);
}

Interrupts::~Interrupts() {
  for (const int signal : interrupting_signals) handle_signal(signal, SIG_IGN);
}

}  // namespace fief
