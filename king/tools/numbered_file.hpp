#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "common/file.hpp"

namespace fief {

// The first of PIER/.urb/put/FOLDER/0.json, 1.json and so on that is not there. Makes the folder.
inline std::filesystem::path next_numbered_file(const std::filesystem::path& pier,
                                                std::string_view folder) {
  const std::filesystem::path directory = pier / ".urb" / "put" / folder;
  create_directories_durably(directory);
  for (int number = 0;; ++number) {
    std::filesystem::path path = directory / (std::to_string(number) + ".json");
    if (!std::filesystem::exists(std::filesystem::symlink_status(path))) return path;
  }
}

}  // namespace fief
