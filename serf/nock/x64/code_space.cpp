#include "serf/nock/x64/code_space.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "common/error.hpp"

namespace fief::x64 {
namespace {

constexpr size_t space_bytes = size_t{16} << 30;

// Sizes come in eight steps for each doubling, so that freed blocks get reused.
size_t block_size(size_t size) {
  const size_t step = std::max<size_t>(32, std::bit_floor(size) / 8);
  return (size + step - 1) / step * step;
}

std::byte* round_down(std::byte* address) {
  return address - reinterpret_cast<uintptr_t>(address) % huge_page_bytes;
}

}  // namespace

CodeSpace::CodeSpace()
    : region_(space_bytes), begin_(round_down(region_.begin() + huge_page_bytes)), top_(begin_) {
  prefer_huge_pages(begin_, region_.end());
}

const std::byte* CodeSpace::add(std::span<const std::byte> code) {
  const size_t size = block_size(code.size());
  std::byte* block = top_;
  if (std::vector<std::byte*>& free = free_by_size_[size]; free.empty()) {
    top_ += size;
    ensure(top_ + huge_page_bytes < region_.end(), "out of room for code");
  } else {
    block = free.back();
    free.pop_back();
  }
  // Whole huge pages, or the kernel would split them.
  std::byte* const first = round_down(block);
  const size_t length = round_down(block + size - 1) + huge_page_bytes - first;
  ensure(mprotect(first, length, PROT_READ | PROT_WRITE) == 0, "cannot write code");
  std::memcpy(block, code.data(), code.size());
  ensure(mprotect(first, length, PROT_READ | PROT_EXEC) == 0, "cannot make code executable");
  return block;
}

void CodeSpace::remove(const std::byte* address, size_t size) {
  free_by_size_[block_size(size)].push_back(begin_ + (address - begin_));
}

}  // namespace fief::x64
