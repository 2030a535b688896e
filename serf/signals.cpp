#include "serf/signals.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "common/error.hpp"
#include "serf/nock/machine.hpp"

namespace fief {
namespace {

constexpr int interrupting_signals[] = {SIGINT, SIGTERM, SIGPROF};
constexpr std::chrono::milliseconds sample_interval{10};

Machine* interruptible = nullptr;

void interrupt(int signal) {
  interruptible->interrupt(signal == SIGINT    ? "intr"_tas
                           : signal == SIGTERM ? "term"_tas
                                               : "alrm"_tas);
}

timespec to_timespec(std::chrono::microseconds time) {
  return {time.count() / 1'000'000, time.count() % 1'000'000 * 1000};
}

}  // namespace

void handle_signal(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  ensure(sigaction(signal, &action, nullptr) == 0, "cannot handle a signal");
}

void handle_faults(bool (*recover)(int signal, const void* address)) {
  static const auto the_recover = recover;
  struct sigaction action {};
  action.sa_sigaction = [](int signal, siginfo_t* info, void* /*context*/) {
    if (info->si_code > 0 && the_recover(signal, info->si_addr)) return;
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  };
  action.sa_flags = SA_SIGINFO;
  ensure(sigaction(SIGSEGV, &action, nullptr) == 0 && sigaction(SIGBUS, &action, nullptr) == 0,
         "cannot handle a signal");
}

SignalTimer::SignalTimer(clockid_t clock, int signal) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = signal;
  if (timer_create(clock, &event, &timer_) != 0) throw_system_error("cannot make a timer");
}

SignalTimer::~SignalTimer() { timer_delete(timer_); }

void SignalTimer::set(std::chrono::microseconds delay, std::chrono::microseconds interval) const {
  const itimerspec times{to_timespec(interval), to_timespec(delay)};
  ensure(timer_settime(timer_, 0, &times, nullptr) == 0, "cannot set a timer");
}

// The signal also comes when only the thread that started this process ends.
void exit_with_parent() {
  static const pid_t parent = getppid();
  handle_signal(SIGUSR1, [](int /*signal*/) {
    if (getppid() != parent) _exit(EXIT_FAILURE);
  });
  prctl(PR_SET_PDEATHSIG, SIGUSR1);
}

// The clock is the thread's, so a compaction uses up no event's time, and an idle serf gets no
// signal.
Interrupts::Interrupts(Machine& machine)
    : machine_(machine),
      limit_(CLOCK_THREAD_CPUTIME_ID, SIGPROF),
      samples_(CLOCK_THREAD_CPUTIME_ID, SIGVTALRM) {
  interruptible = &machine;
  for (const int signal : interrupting_signals) handle_signal(signal, interrupt);
  handle_signal(SIGVTALRM, [](int /*signal*/) { interruptible->request_sample(); });
  samples_.set(sample_interval, sample_interval);
}

Interrupts::~Interrupts() {
  for (const int signal : interrupting_signals) handle_signal(signal, SIG_IGN);
  handle_signal(SIGVTALRM, SIG_IGN);
}

void Interrupts::cancel() { machine_.cancel_interrupt(); }

}  // namespace fief
