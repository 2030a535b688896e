#pragma once

#include <string>
#include <string_view>

namespace fief {

// Any bytes as a JSON string, with its quotes. What is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view bytes);

}  // namespace fief
