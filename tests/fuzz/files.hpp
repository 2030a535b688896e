// What the targets that work on files share.
#pragma once

#include <fcntl.h>

#include <cstring>

#include "common/file.hpp"
#include "tests/fuzz/target.hpp"

namespace fief::fuzz {

// An empty folder, which lasts until the next call or the end of the process.
inline const std::filesystem::path& emptied_folder() {
  static const struct Folder {
    ~Folder() { try_remove_tree(path); }
    std::filesystem::path path =
        create_unique_directory(std::filesystem::temp_directory_path() / "fief-fuzz-");
  } folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path)) remove_tree(entry);
  return folder.path;
}

inline void put_file(const std::filesystem::path& path, std::string_view bytes) {
  File(path, O_WRONLY | O_CREAT | O_TRUNC).write(bytes);
}

// Both ignore what lies past the end.
inline uint64_t word_at(std::string_view bytes, size_t offset) {
  bytes.remove_prefix(std::min(offset, bytes.size()));
  return take<uint64_t>(bytes);
}
inline void set_word(std::string& bytes, size_t offset, uint64_t word) {
  if (offset < bytes.size())
    std::memcpy(&bytes[offset], &word, std::min(sizeof word, bytes.size() - offset));
}

// Makes one change to `bytes`, as the front of `input` describes.
inline void damage(std::string& bytes, std::string_view& input) {
  const uint8_t way = take(input) % 8;
  const size_t at = take<uint16_t>(input) % (bytes.size() + 1);
  if (way == 0) return bytes.resize(at);
  if (way == 1) return set_word(bytes, at / 8 * 8, take<uint64_t>(input));
  const size_t count = take(input);
  if (way == 2) {
    bytes.replace(at, 8 * count, 8 * count, '\0');
  } else if (way == 3) {
    bytes.replace(at, 8 * count,
                  bytes.substr(take<uint16_t>(input) % (bytes.size() + 1), 8 * count));
  } else {
    set_word(bytes, at, word_at(bytes, at) ^ count);
  }
}

}  // namespace fief::fuzz
