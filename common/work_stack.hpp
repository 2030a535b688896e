// The explicit stack for a walk over a noun. Nouns nest too deeply for recursion, but most walks
// are short, so the first items live in the caller's frame.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <type_traits>

namespace fief {

template <typename Item>
class WorkStack {
  static_assert(std::is_trivially_copyable_v<Item>);

 public:
  WorkStack() {}  // NOLINT(modernize-use-equals-default): must not clear `local_`.
  WorkStack(const WorkStack&) = delete;
  WorkStack& operator=(const WorkStack&) = delete;

  [[nodiscard]] bool empty() const { return top_ == base_; }
  [[nodiscard]] size_t size() const { return top_ - base_; }
  Item& top() { return top_[-1]; }
  Item pop() { return *--top_; }
  [[gnu::always_inline]] void push(const Item& item) {
    if (top_ == end_) [[unlikely]] {
      grow();
    }
    *top_++ = item;
  }

 private:
  static constexpr size_t local_count = 128;

  [[gnu::noinline]] void grow() {
    const size_t count = size();
    auto larger = std::make_unique_for_overwrite<std::byte[]>(4 * count * sizeof(Item));
    std::memcpy(larger.get(), base_, count * sizeof(Item));
    spilled_ = std::move(larger);
    base_ = reinterpret_cast<Item*>(spilled_.get());
    top_ = base_ + count;
    end_ = base_ + 4 * count;
  }

  Item* base_ = reinterpret_cast<Item*>(local_);
  Item* top_ = base_;
  Item* end_ = base_ + local_count;
  std::unique_ptr<std::byte[]> spilled_;
  alignas(Item) std::byte local_[local_count * sizeof(Item)];
};

}  // namespace fief
