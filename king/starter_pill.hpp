#pragma once

#include <string_view>

namespace fief {

// The bytes of pills/starter.pill.
std::string_view starter_pill();

}  // namespace fief
