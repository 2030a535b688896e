// Sizes of files, for people.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace fief {

// The size of the files in a tree, which may be changing or absent.
uint64_t tree_bytes(const std::filesystem::path& directory);

// As "312 B" or "4.2 MiB".
std::string format_bytes(uint64_t bytes);

}  // namespace fief
