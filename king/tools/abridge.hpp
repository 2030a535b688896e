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

}  // namespace fief
