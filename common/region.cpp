#include "common/region.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "common/digits.hpp"
#include "common/error.hpp"

namespace fief {
namespace {

size_t requested_limit() {
  const char* setting = std::getenv("FIEF_MEMORY_MB");
  if (setting == nullptr || *setting == '\0') return SIZE_MAX;
  const uint32_t megabytes = parse_decimal<uint32_t>(setting).value_or(0);
  if (megabytes < 128) throw Error("FIEF_MEMORY_MB must be a number of mebibytes, from 128 up");
  return size_t{megabytes} << 20;
}

}  // namespace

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

size_t memory_limit() {
  static const size_t limit =
      std::min({static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                control_group_limit("/"), requested_limit()});
  return limit;
}

// A line is ID:CONTROLLERS:PATH, with no controllers in version 2. In a container the path may not
// exist, and the limit is then that of the top folder.
size_t control_group_limit(const std::filesystem::path& root) {
  size_t least = SIZE_MAX;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    std::filesystem::path folder = root / "sys/fs/cgroup" / controllers;
    for (const std::filesystem::path& part : std::filesystem::path(path)) {
      folder /= part.relative_path();
      std::ifstream file(folder / (controllers.empty() ? "memory.max" : "memory.limit_in_bytes"));
      if (size_t limit = 0; file >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace fief
