// UTF-8 for the terminal. The kernel counts in code points, and may send any number as one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fief {

constexpr char32_t replacement_character = 0xfffd;

// Removes the first character from `bytes`; a byte that starts none gives the replacement
// character. Nothing if `bytes` ends before the character does.
std::optional<char32_t> take_character(std::string_view& bytes);

// Appends a character, or the replacement character for one that could command the terminal.
void append_printable(std::string& text, uint64_t code_point);

// `bytes` as text that is safe to show. Tabs and newlines are kept.
std::string printable(std::string_view bytes);

}  // namespace fief
