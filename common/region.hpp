// A reserved range of zeroed address space. A page costs memory only once it is touched.
#pragma once

#include <cstddef>
#include <filesystem>

namespace fief {

constexpr size_t huge_page_bytes = size_t{2} << 20;

class Region {
 public:
  explicit Region(size_t size);
  ~Region();
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  [[nodiscard]] std::byte* begin() const { return begin_; }
  [[nodiscard]] std::byte* end() const { return begin_ + size_; }

 private:
  std::byte* begin_;
  size_t size_;
};

// Gives the pages from `begin`, which must start one, up to `end` back to the system.
// They read as zeros afterwards.
void release_pages(std::byte* begin, const std::byte* end);

// Asks for huge pages in a range that is filled in order, which saves faults and TLB misses.
void prefer_huge_pages(std::byte* begin, const std::byte* end);

// The memory that this process may count on: the least of the machine's, its control group's, and
// FIEF_MEMORY_MB. It is worked out once.
size_t memory_limit();
// The least limit on this process's control group or one above it, in version 1 or 2. `root` is
// where /proc and /sys are.
size_t control_group_limit(const std::filesystem::path& root);

}  // namespace fief
