// The shares of `memory_limit` that messages may take. On its way through the king and the serf, a
// long atom takes about eight times its size.
#pragma once

#include <algorithm>
#include <cstddef>

#include "common/region.hpp"

namespace fief {

// Limits on bytes are stated for 4 GiB of memory or more, and shrink in proportion under that.
inline size_t fit_to_memory(size_t stated_bytes) {
  constexpr size_t ample_megabytes = 4096;
  return stated_bytes / ample_megabytes * std::min(memory_limit() >> 20, ample_megabytes);
}

// A cell can be four bits of a jam, and yet take 200 bytes in each process.
inline size_t max_message_cells() { return memory_limit() / 512; }

// For an event's effects, an answer or a printed line, as it lies in memory. It must fit a frame.
inline size_t max_reply_bytes() { return std::min(memory_limit() / 8, size_t{3} << 30); }

}  // namespace fief
