#include "king/sizes.hpp"

#include <fmt/core.h>

#include <bit>

namespace fief {

namespace fs = std::filesystem;

uint64_t tree_bytes(const fs::path& directory) {
  uint64_t total = 0;
  std::error_code failure;
  for (fs::recursive_directory_iterator entry(directory, failure), end; entry != end;
       entry.increment(failure)) {
    const uint64_t size = entry->file_size(failure);
    if (!failure) total += size;
  }
  return total;
}

std::string format_bytes(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  const auto power = (std::bit_width(bytes) - 1) / 10;
  const auto unit = static_cast<double>(uint64_t{1} << 10 * power);
  return fmt::format("{:.1f} {}iB", static_cast<double>(bytes) / unit, "KMGTPE"[power - 1]);
}

}  // namespace fief
