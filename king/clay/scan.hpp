// Files as Clay sees them: their paths, and which of those in a folder it can take.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "common/heap.hpp"
#include "common/shares.hpp"
#include "king/clay/enclosure.hpp"

namespace fief {

inline size_t max_commit_bytes() { return fit_to_memory(size_t{512} << 20); }
// Throws Error if one file is larger than that.
void require_committable(uint64_t file_bytes);

// /a/b/txt is a/b.txt. A knot that is empty, or starts with `.` or `!`, gets a `!` in front, so no
// name is hidden or leads upward. Throws Error if the name would not give the same path back.
std::string file_name_of(Knots path);
Knots path_of(std::string_view file_name);

// An entry of a %into event: the file's path and contents, or a deletion.
Noun change_noun(Heap& heap, const Knots& path, std::optional<std::string_view> contents);

// Follows links. Nothing if no file is there. Throws Error if it is there but cannot be read.
std::optional<std::string> read_desk_file(const std::filesystem::path& path);

// Tells versions of a file apart without reading them, unless they are within a tick of the clock.
struct Stamp {
  uint64_t inode;
  int64_t size;
  std::chrono::nanoseconds
      changed_at;  // Since 1970. Unlike the modification time, it cannot be set.

  bool operator==(const Stamp&) const = default;
};

// Walks a folder, following links. Names are relative to `root`.
struct Scan {
  std::filesystem::path root;
  // Gives the bytes that it kept, which count towards `max_commit_bytes`. May throw Error to skip.
  std::function<size_t(const std::string& name, Stamp stamp)> on_file;
  // Whether to take a file even if its name breaks Clay's rules.
  std::function<bool(const std::string& name)> is_known = {};

  // Takes the file or folder with this name, if any. Throws Error past the limits of a commit.
  void take(const std::string& name);

  std::map<std::string, std::string> skipped = {};  // With the reasons.
  std::vector<std::string> folders = {};
  size_t entry_count = 0;
  size_t byte_count = 0;
};

// The event that fills %base from a folder at boot (-A). Skipped files are named on standard error.
Noun desk_ovum(Heap& heap, const std::filesystem::path& folder);

}  // namespace fief
