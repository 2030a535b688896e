// Hoon's +jam and +cue: a noun as a string of bits, with repeated parts written once.
// Both take time and memory in proportion to the noun as it lies in memory, and neither collects.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/heap.hpp"

namespace fief {

// The same bytes as Hoon's +jam.
std::string jam(Noun noun);
// The same, added to the end of `out`.
void append_jam(std::string& out, Noun noun);

// Takes any valid encoding, canonical or not. A length that runs past the last byte is not valid.
// Throws std::bad_alloc as soon as it meets more than `max_cells`.
std::optional<Noun> try_cue(Heap& heap, std::string_view bytes, size_t max_cells = SIZE_MAX);
// The same, but malformed input throws Error.
Noun cue(Heap& heap, std::string_view bytes);

}  // namespace fief
