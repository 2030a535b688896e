// Files and descriptors. Every failure throws an Error that names the file and the cause.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace fief {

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
  // Makes the contents and the size durable.
  void sync() const;

  // Takes an exclusive lock that lasts until the file is closed. False if another holds it.
  // It waits because a process that was just killed holds its locks until its memory is freed.
  [[nodiscard]] bool try_lock(std::chrono::milliseconds patience) const;

 private:
  [[noreturn]] void fail(std::string_view verb) const;

  int descriptor_ = -1;
  std::string name_;
};

// A copy, since the next file opened would take the number of a closed original.
File standard_input();

// Where outside inputs, such as pills, are looked for. It need not exist.
std::filesystem::path cache_folder();

std::string read_file(const std::filesystem::path& path);

// Makes the names in a directory durable.
void sync_directory(const std::filesystem::path& directory);
// Makes a directory and its missing parents, durably.
void create_directories_durably(const std::filesystem::path& directory);
// Renames, and syncs the directory of the new name.
void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to);
// After a crash, `path` holds either what it held before or all of `bytes`.
void write_file_durably(const std::filesystem::path& path, std::string_view bytes);

}  // namespace fief
