// Nouns as text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "common/heap.hpp"

namespace fief {

// `text` without the byte order mark that some editors put first.
std::string_view without_bom(std::string_view text);

// Reads one literal: `[1 [2 3] 4]`, `1000` or `1.000`, `0x1.ff00`, `%term`, `%$`, `%1`, `'cord'`,
// `"tape"`, `~`, `/a/path`, `~zod`, `%.y`, `%.n`, `&`, `|` or `~[a list]`. Any white space may
// surround the parts. Throws an Error that names the line and column.
Noun parse_noun(Heap& heap, std::string_view text);

// Sharing lets a small noun have a vast text, so the printers throw Error past this size.
inline constexpr size_t max_noun_text_bytes = size_t{1} << 30;

// `[1 [2 3] 4]`: every atom in decimal, without dots.
std::string decimal_text(Noun noun);
// As Vere prints a noun without a type: `[0 %avow 'some text' 0x1ffff]`.
std::string untyped_text(Noun noun);

}  // namespace fief
