#include "serf/nock/stack.hpp"

#include <boost/context/fiber.hpp>

namespace fief {
namespace {

// Lends a fiber a stack that already exists.
struct Lender {
  [[nodiscard]] boost::context::stack_context allocate() const { return stack; }
  void deallocate(boost::context::stack_context&) const {}

  boost::context::stack_context stack;
};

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
  using boost::context::fiber;
  Lender lender;
  lender.stack.size = max_bytes_ + margin_bytes;
  lender.stack.sp = top();
  fiber(std::allocator_arg, lender, [&work](fiber&& outside) {
    work();
    return std::move(outside);
  }).resume();
}

}  // namespace fief
