// Tanks are the kernel's printable messages: text in nested groups, each of which goes on one line
// if it fits, and otherwise on a line for each item.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "common/noun.hpp"

namespace fief {

constexpr size_t default_width = 80;

// The lines that Hoon's +wash gives. Any noun is accepted: a part that is not a tank shows as
// `<bad tank>`, and what nests over 1,000 deep or lies past about 16 MiB shows as `...`.
// The bytes are the kernel's own, and may include control characters.
std::vector<std::string> layout_tank(Noun tank, size_t width = default_width, size_t indent = 0);

// The same for a tang, a stack trace with its innermost frame first. That frame is shown last.
std::vector<std::string> layout_tang(Noun tang, size_t width = default_width);

}  // namespace fief
