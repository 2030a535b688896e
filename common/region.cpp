#include "common/region.hpp"

#include <sys/mman.h>

#include "common/error.hpp"

namespace fief {

Region::Region(size_t size) : size_(size) {
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED)
    throw_system_error("cannot reserve address space; check ulimit -v and vm.overcommit_memory");
  begin_ = static_cast<std::byte*>(mapped);
  madvise(begin_, size, MADV_DONTDUMP);
}

Region::~Region() { munmap(begin_, size_); }

void release_pages(std::byte* begin, const std::byte* end) {
  if (begin < end) madvise(begin, end - begin, MADV_DONTNEED);
}

void prefer_huge_pages(std::byte* begin, const std::byte* end) {
  madvise(begin, end - begin, MADV_HUGEPAGE);
}

}  // namespace fief
