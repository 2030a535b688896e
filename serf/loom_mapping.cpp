#include "serf/loom_mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "common/protocol.hpp"
#include "common/region.hpp"

namespace fief {
namespace {

// Each run of opened extents, and each gap, costs one of the process's 65,530 mappings.
constexpr size_t max_runs = 16384;

const LoomMapping* the_mapping = nullptr;

void protect(std::span<const Extent> extents, int protection) {
  const uint64_t start = extents.front().before.length;
  ensure(mprotect(loom_byte(start), extents.back().end.length - start, protection) == 0,
         "cannot change the protection of the loom");
}

}  // namespace

// The mapping is private because `equal` and the compiler write to nouns, and the file must not
// change.
LoomMapping::LoomMapping(const File& file, std::span<const Extent> unchecked)
    : descriptor_(file.descriptor()),
      complaint_("serf: the snapshot " + file.name() +
                 " is damaged; without it, the state is rebuilt from the log\n"),
      unchecked_(unchecked.begin(), unchecked.end()),
      mapped_(file, MappedFile::Mode::write_private, max_loom_bytes, 0, loom_byte(0)) {
  if (!unchecked.empty()) protect(unchecked, PROT_NONE);
  the_mapping = this;
}

LoomMapping::~LoomMapping() { the_mapping = nullptr; }

void LoomMapping::release() const { release_pages(mapped_.begin(), loom_byte(max_loom_bytes)); }

bool LoomMapping::recover(int signal, const void* address) {
  const uint64_t offset = std::bit_cast<uint64_t>(address) - loom_address;
  if (the_mapping == nullptr || offset >= max_loom_bytes) return false;
  // The file has been cut short, or the disk cannot read it.
  if (signal == SIGBUS) the_mapping->exit_damaged();
  the_mapping->check_around(offset);
  return true;
}

void LoomMapping::check_around(uint64_t offset) const {
  const auto found = std::ranges::partition_point(
      unchecked_, [&](const Extent& extent) { return extent.end.length <= offset; });
  if (found == unchecked_.end()) exit_damaged();
  const size_t count = unchecked_.size() / max_runs + 1;
  const size_t first = (found - unchecked_.begin()) / count * count;
  const auto run = std::span(unchecked_).subspan(first, std::min(count, unchecked_.size() - first));
  for (const Extent& extent : run) {
    if (!is_sound(descriptor_, extent)) exit_damaged();
  }
  protect(run, PROT_READ | PROT_WRITE);
}

void LoomMapping::exit_damaged() const {
  [[maybe_unused]] const ssize_t count = write(STDERR_FILENO, complaint_.data(), complaint_.size());
  _exit(unusable_snapshot_status);
}

}  // namespace fief
