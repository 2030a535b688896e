#include "serf/nock/x64/code_space.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "common/error.hpp"

namespace fief::x64 {
namespace {

constexpr size_t space_bytes = size_t{16} << 30;

// Sizes come in eight steps for each doubling, so that freed blocks get reused. Each starts a cache
// line: a tight loop that straddles two runs half as long again.
size_t block_size(size_t size) {
  const size_t step = std::max<size_t>(64, std::bit_floor(size) / 8);
  return (size + step - 1) / step * step;
}

std::byte* chunk_of(std::byte* address) {
  return address - reinterpret_cast<uintptr_t>(address) % huge_page_bytes;
}

void protect(std::byte* begin, size_t size, int protection) {
  ensure(mprotect(begin, size, protection) == 0, "cannot change the protection of code");
}

}  // namespace

// Code lies in chunks of one huge page, with a gap after each. So each is a mapping of its own,
// and the kernel can change its protection without splitting or merging anything.
CodeSpace::CodeSpace()
    : region_(space_bytes), begin_(chunk_of(region_.begin() + huge_page_bytes)), top_(begin_) {
  prefer_huge_pages(begin_, region_.end());
  protect(region_.begin(), space_bytes, PROT_NONE);
}

const std::byte* CodeSpace::add(std::span<const std::byte> code) {
  const size_t size = block_size(code.size());
  std::vector<std::byte*>& free = free_by_size_[size];
  if (free.empty()) {
    if (chunk_of(top_ + size) != chunk_of(top_)) top_ = chunk_of(top_) + 2 * huge_page_bytes;
    ensure(size < huge_page_bytes && top_ + huge_page_bytes < region_.end(), "no room for code");
    free.push_back(std::exchange(top_, top_ + size));
  }
  std::byte* const block = free.back();
  free.pop_back();
  protect(chunk_of(block), huge_page_bytes, PROT_READ | PROT_WRITE);
  std::memcpy(block, code.data(), code.size());
  protect(chunk_of(block), huge_page_bytes, PROT_READ | PROT_EXEC);
  return block;
}

void CodeSpace::remove(const std::byte* address, size_t size) {
  free_by_size_[block_size(size)].push_back(begin_ + (address - begin_));
}

}  // namespace fief::x64
