// Executable memory. No page of it is ever writable and executable at once.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "common/region.hpp"

namespace fief::x64 {

class CodeSpace {
 public:
  CodeSpace();

  // Copies position-independent code in. Nothing in the space may be running on another thread.
  const std::byte* add(std::span<const std::byte> code);
  void remove(const std::byte* address, size_t size);

  [[nodiscard]] bool contains(const std::byte* address) const {
    return address >= begin_ && address < top_;
  }

 private:
  Region region_;
  std::byte* begin_;
  std::byte* top_;
  std::map<size_t, std::vector<std::byte*>> free_by_size_;
};

}  // namespace fief::x64
