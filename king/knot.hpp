// A knot is one part of a path or a wire.
#pragma once

#include <string_view>

namespace fief {

inline bool is_knot(std::string_view text) {
  return text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-._~") ==
         std::string_view::npos;
}

}  // namespace fief
