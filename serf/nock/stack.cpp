#include "serf/nock/stack.hpp"

#include <ucontext.h>

namespace fief {
namespace {

// makecontext can pass only ints.
thread_local const std::function<void()>* starting_work = nullptr;

}  // namespace

bool Stack::admits(const void* address) {
  is_deep_ |= reinterpret_cast<uintptr_t>(address) < limit();
  return reinterpret_cast<uintptr_t>(address) >= limit();
}

void Stack::shrink() {
  if (is_deep_) release_pages(region_.begin(), top() - kept_bytes);
  is_deep_ = false;
}

void Stack::run_on(const std::function<void()>& work) {
  ucontext_t outside;
  ucontext_t inside;
  getcontext(&inside);
  inside.uc_stack = {.ss_sp = region_.begin(), .ss_flags = 0, .ss_size = max_bytes + margin_bytes};
  inside.uc_link = &outside;
  starting_work = &work;
  makecontext(
      &inside, [] { (*starting_work)(); }, 0);
  swapcontext(&outside, &inside);
}

}  // namespace fief
