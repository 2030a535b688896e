// A folder that names from the kernel cannot lead out of.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/noun.hpp"

namespace fief {

using Knots = std::vector<std::string>;

// Throws Error unless `path` is a list of at most 64 atoms, none with a slash or a zero byte.
Knots knots_of(Noun path);

// The knots with slashes between them, or a dot before the last: /a/b/txt is a/b.txt.
std::string slashed_name(const Knots& knots);
std::string dotted_name(const Knots& knots);

// A name is relative to the folder. Every call throws Error if a part of it is empty, `.` or `..`,
// or is a symbolic link.
class Enclosure {
 public:
  explicit Enclosure(std::filesystem::path root) : root_(std::move(root)) {}

  // The whole path, with the folders above it made.
  [[nodiscard]] std::filesystem::path prepare(std::string_view name) const;
  // A reader sees all of the old contents or all of the new.
  void write(std::string_view name, std::string_view bytes);
  // Removes a file or an empty folder, and the folders that this leaves empty.
  void remove(std::string_view name);
  // Makes the writes and removals durable.
  void sync();

 private:
  [[nodiscard]] std::filesystem::path locate(std::string_view name) const;

  std::filesystem::path root_;
  std::set<std::filesystem::path> unsynced_;
};

}  // namespace fief
