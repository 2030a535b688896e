// Numbers as digits.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace fief {

// Nothing unless all of `text` is one number, and it fits.
template <typename Number = uint64_t>
std::optional<Number> parse_decimal(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// Hoon puts a dot before each full group of digits but the first. There is at least one digit.
inline size_t dotted_size(std::string_view digits, size_t group) {
  return digits.size() + (digits.size() - 1) / group;
}

template <typename Byte>
void write_dotted(std::string_view digits, size_t group, Byte* to) {
  size_t left = (digits.size() - 1) % group + 1;
  for (const char digit : digits) {
    if (left == 0) {
      *to++ = '.';
      left = group;
    }
    *to++ = digit;
    --left;
  }
}

}  // namespace fief
