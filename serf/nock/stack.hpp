// A stack that is large enough for Nock, whose recursion goes as deep as a list is long.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>

#include "common/region.hpp"

namespace fief {

// It grows downwards, and costs memory only while it is deep.
class Stack {
 public:
  Stack() : region_(max_bytes_ + margin_bytes) {
    prefer_huge_pages(region_.begin(), top() - kept_bytes);
  }

  [[nodiscard]] std::byte* top() const { return region_.end(); }
  // Below this address, `admits` has to be asked.
  [[nodiscard]] uintptr_t limit() const {
    return reinterpret_cast<uintptr_t>(top() - (is_deep_ ? max_bytes_ : kept_bytes));
  }
  // False if `address` is past the stack's end.
  bool admits(const void* address);
  // Frees what a deep recursion used. Requires an empty stack.
  void shrink();

  // Runs `work` with this as the thread's stack. It must not throw.
  void run_on(const std::function<void()>& work);

 private:
  static constexpr size_t kept_bytes = size_t{4} << 20;
  // For the C++ that runs at the stack's end, the compiler included.
  static constexpr size_t margin_bytes = size_t{64} << 20;

  size_t max_bytes_ = std::min(size_t{1} << 30, std::bit_floor(memory_limit() / 8));
  Region region_;
  bool is_deep_ = false;
};

}  // namespace fief
