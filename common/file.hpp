// Files and descriptors. Every failure throws a FileError that names the file and the cause.
//
// Every change to a pier's files is made here, so that the crash tests see it. They hold us to the
// least that a file system promises: a file's contents are durable once it is synced, a name once
// its directory is, and until then any of the changes may be lost, in any order.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "common/error.hpp"

namespace fief {

class FileError : public Error {
 public:
  // Reads "<what>: <the text of the errno value `code`>".
  FileError(const std::string& what, int code);

  [[nodiscard]] bool is_disk_full() const { return code_ == ENOSPC || code_ == EDQUOT; }

 private:
  int code_;
};

// Owns a descriptor.
class File {
 public:
  File() = default;
  // `flags` are those of open(2); O_CLOEXEC is added. A new file is private to its owner.
  File(const std::filesystem::path& path, int flags);
  // Takes over a descriptor that is already open. `name` is for messages.
  static File adopt(int descriptor, std::string name);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] uint64_t size() const;

  // One read; 0 at the end.
  [[nodiscard]] size_t read_some(std::span<char> into) const;
  [[nodiscard]] std::string read_to_end() const;
  // Fewer than `count` bytes only at the end of the file.
  [[nodiscard]] std::string read_at(uint64_t offset, size_t count) const;

  // Each writes all of `bytes`.
  void write(std::string_view bytes) const;
  void write_at(uint64_t offset, std::string_view bytes) const;
  void truncate(uint64_t size) const;
  // For cleaning up after another failure.
  void try_truncate(uint64_t size) const noexcept;
  // Takes room on the disk for the first `size` bytes, and extends the file with zeros to match.
  void allocate(uint64_t size) const;
  // Makes the contents and the size durable.
  void sync() const;

  // Takes an exclusive lock that lasts until the file is closed. False if another holds it.
  // It waits because a process that was just killed holds its locks until its memory is freed.
  [[nodiscard]] bool try_lock(std::chrono::milliseconds patience) const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

// A copy, since the next file opened would take the number of a closed original.
File standard_input();

// Where outside inputs, such as pills, are looked for. It need not exist.
std::filesystem::path cache_folder();

std::string read_file(const std::filesystem::path& path);

// None of these is durable until the directory is synced.
// Replaces any file at `to`.
void rename_file(const std::filesystem::path& from, const std::filesystem::path& to);
void create_hard_link(const std::filesystem::path& existing, const std::filesystem::path& link);
void create_symbolic_link(const std::filesystem::path& target, const std::filesystem::path& link);
// Makes a private directory whose name is `prefix` and some random characters.
std::filesystem::path create_unique_directory(const std::filesystem::path& prefix);
// Removes a file, or a directory and all within it, if it exists. Follows no link. A crash may
// leave any part of a tree, so first rename one that is only of use whole.
void remove_tree(const std::filesystem::path& path);
// For cleaning up after another failure.
void try_remove_tree(const std::filesystem::path& path) noexcept;

// Makes the names in a directory durable.
void sync_directory(const std::filesystem::path& directory);
// Makes a directory and its missing parents, durably.
void create_directories_durably(const std::filesystem::path& directory);
// Renames, and syncs the directory of the new name.
void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to);
// After a crash, `path` holds either what it held before or all of `bytes`.
void write_file_durably(const std::filesystem::path& path, std::string_view bytes);
// Likewise. The copy shares the original's blocks where the file system can do that.
void copy_file_durably(const std::filesystem::path& from, const std::filesystem::path& to);

// The next contents of `path`, written in pieces to "<path>.new". Removed unless committed.
class DraftFile {
 public:
  explicit DraftFile(std::filesystem::path path);
  ~DraftFile();
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  // Open for reading and writing.
  [[nodiscard]] const File& file() const { return file_; }
  // Syncs it and puts it in place, durably.
  void commit();

 private:
  std::filesystem::path path_;
  File file_;
  bool is_committed_ = false;
};

}  // namespace fief
