// Nouns as short text for people. The work is bounded by the text's size, whatever the noun.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "common/noun.hpp"

namespace fief {

struct Abridged {
  // Valid UTF-8 with no control characters.
  std::string text;
  // If so, `parse_noun` reads the text as the noun. If not, "..." or "<N bytes>" shows the gap.
  bool is_whole = true;
};

// Guesses which parts are terms, cords, tapes and paths. The text has about `width` bytes at most.
Abridged abridge(Noun noun, size_t width);

// The same for one part of a path, which stands bare if it is a knot.
std::string knot_text(Noun knot, size_t width);
// The same for a wire. However narrow the width, it gets room for any usual one.
std::string wire_text(Noun wire, size_t width = 0);

}  // namespace fief
