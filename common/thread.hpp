// Threads that leave the process's signals to the one that started them.
#pragma once

#include <csignal>
#include <thread>
#include <utility>

namespace fief {

// While this exists, the thread takes no signal but SIGSEGV and SIGBUS.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &usual_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &usual_, nullptr); }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

 private:
  sigset_t usual_{};
};

// The thread never takes another.
template <typename Work>
std::jthread start_thread(Work work) {
  const BlockedSignals blocked;
  return std::jthread(std::move(work));
}

}  // namespace fief
