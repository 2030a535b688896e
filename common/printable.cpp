#include "common/printable.hpp"

#include <array>
#include <locale>

namespace fief {
namespace {

using Utf8 = std::codecvt<char32_t, char8_t, std::mbstate_t>;

const Utf8& utf8() { return std::use_facet<Utf8>(std::locale::classic()); }

bool is_printable(uint64_t code_point) {
  const bool is_control = code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0);
  const bool is_surrogate = code_point >= 0xd800 && code_point < 0xe000;
  return code_point == '\t' || !(is_control || is_surrogate || code_point > 0x10ffff);
}

}  // namespace

std::optional<char32_t> take_character(std::string_view& bytes) {
  const auto* begin = reinterpret_cast<const char8_t*>(bytes.data());
  const char8_t* next = nullptr;
  std::mbstate_t state{};
  char32_t character = replacement_character;
  char32_t* written = nullptr;
  const auto result =
      utf8().in(state, begin, begin + bytes.size(), next, &character, &character + 1, written);
  if (next == begin && result != Utf8::error) return std::nullopt;
  bytes.remove_prefix(next == begin ? 1 : next - begin);
  return character;
}

void append_printable(std::string& text, uint64_t code_point) {
  const char32_t character = is_printable(code_point) ? code_point : replacement_character;
  std::mbstate_t state{};
  const char32_t* next = nullptr;
  std::array<char8_t, 4> bytes{};
  char8_t* end = nullptr;
  utf8().out(state, &character, &character + 1, next, bytes.begin(), bytes.end(), end);
  text.append(bytes.begin(), end);
}

std::string printable(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const auto character = take_character(bytes);
    if (!character) bytes.remove_prefix(1);
    if (character == U'\n') {
      text += '\n';
    } else {
      append_printable(text, character.value_or(replacement_character));
    }
  }
  return text;
}

}  // namespace fief
