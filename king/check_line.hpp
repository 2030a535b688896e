// A small text file of a pier ends with a checksum of the lines above.
#pragma once

#include <fmt/core.h>
#include <xxhash.h>

#include <string>

namespace fief {

inline std::string with_check_line(const std::string& text) {
  return fmt::format("{}check {:016x}\n", text, XXH3_64bits(text.data(), text.size()));
}

}  // namespace fief
