#pragma once

#include <filesystem>
#include <string>

namespace fief {

// What a pill holds, as lines of "name: value". Runs none of it.
std::string describe_pill(const std::filesystem::path& file);

}  // namespace fief
