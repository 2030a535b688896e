#include "serf/scratch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace fief {
namespace {

constexpr size_t max_memory_bytes = size_t{128} << 20;
constexpr size_t piece_bytes = size_t{64} << 20;

size_t memory_bytes() { return std::min(max_memory_bytes, std::bit_floor(memory_limit() / 8)); }

}  // namespace

Scratch::Scratch(std::filesystem::path folder)
    : folder_(std::move(folder)),
      memory_(memory_bytes()),
      next_(memory_.begin()),
      end_(memory_.end()) {
  // A small save should not pay to clear a huge page.
  prefer_huge_pages(next_ + huge_page_bytes, end_);
}

std::byte* Scratch::new_block() {
  if (next_ == end_) extend_file();
  return std::exchange(next_, next_ + block_bytes);
}

// The room is taken first: a full disk is then an error, and not a signal.
void Scratch::extend_file() {
  if (!file_.is_open()) {
    file_ = File(folder_ / fmt::format("scratch.{}", gettid()), O_RDWR | O_CREAT | O_TRUNC);
    remove_tree(file_.name());
  }
  const uint64_t offset = pieces_.size() * piece_bytes;
  file_.allocate(offset + piece_bytes);
  next_ = pieces_.emplace_back(file_, MappedFile::Mode::write, piece_bytes, offset).begin();
  end_ = next_ + piece_bytes;
}

}  // namespace fief
