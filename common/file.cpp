#include "common/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>
#include <utility>

#include "common/error.hpp"

namespace fief {
namespace {

std::filesystem::path directory_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

}  // namespace

File::File(const std::filesystem::path& path, int flags) : name_(path) {
  descriptor_ = open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor_ < 0) fail("open");
}

File File::adopt(int descriptor, std::string name) {
  File file;
  file.descriptor_ = descriptor;
  file.name_ = std::move(name);
  return file;
}

File::File(File&& other) noexcept { *this = std::move(other); }

File& File::operator=(File&& other) noexcept {
  if (is_open()) close(descriptor_);
  descriptor_ = std::exchange(other.descriptor_, -1);
  name_ = std::move(other.name_);
  return *this;
}

File::~File() {
  if (is_open()) close(descriptor_);
}

void File::fail(std::string_view verb) const {
  throw_system_error(fmt::format("cannot {} {}", verb, name_));
}

uint64_t File::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail("examine");
  return status.st_size;
}

size_t File::read_some(std::span<char> into) const {
  const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, into.data(), into.size()));
  if (count < 0) fail("read");
  return count;
}

std::string File::read_to_end() const {
  std::string bytes(size() + 4096, '\0');
  size_t filled = 0;
  while (const size_t count = read_some(std::span(bytes).subspan(filled))) {
    filled += count;
    if (filled == bytes.size()) bytes.resize(2 * filled);
  }
  bytes.resize(filled);
  return bytes;
}

std::string File::read_at(uint64_t offset, size_t count) const {
  std::string bytes(count, '\0');
  size_t filled = 0;
  while (filled < count) {
    const ssize_t more = TEMP_FAILURE_RETRY(
        pread(descriptor_, &bytes[filled], count - filled, static_cast<off_t>(offset + filled)));
    if (more < 0) fail("read");
    if (more == 0) break;
    filled += more;
  }
  bytes.resize(filled);
  return bytes;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) fail("write");
    bytes.remove_prefix(count);
  }
}

void File::write_at(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (count < 0) fail("write");
    bytes.remove_prefix(count);
    offset += count;
  }
}

void File::truncate(uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("truncate");
}

void File::sync() const {
  if (fdatasync(descriptor_) != 0) fail("sync");
}

bool File::try_lock(std::chrono::milliseconds patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) fail("lock");
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

File standard_input() { return File::adopt(dup(STDIN_FILENO), "standard input"); }

std::filesystem::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return std::filesystem::path(cache) / "fief";
  const char* home = std::getenv("HOME");
  return std::string(home != nullptr ? home : "") + "/.cache/fief";
}

std::string read_file(const std::filesystem::path& path) {
  return File(path, O_RDONLY).read_to_end();
}

void sync_directory(const std::filesystem::path& directory) {
  const File file(directory, O_RDONLY | O_DIRECTORY);
  if (fsync(file.descriptor()) != 0) throw_system_error("cannot sync " + file.name());
}

void create_directories_durably(const std::filesystem::path& directory) {
  std::filesystem::path made;
  for (const auto& part : directory) {
    made /= part;
    if (mkdir(made.c_str(), S_IRWXU) == 0) {
      sync_directory(directory_of(made));
    } else if (errno != EEXIST) {
      throw_system_error("cannot create " + made.string());
    }
  }
}

void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) {
    throw_system_error(fmt::format("cannot rename {} to {}", from.string(), to.string()));
  }
  sync_directory(directory_of(to));
}

void write_file_durably(const std::filesystem::path& path, std::string_view bytes) {
  const std::filesystem::path draft = path.string() + ".new";
  try {
    const File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    file.write(bytes);
    file.sync();
    rename_durably(draft, path);
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace fief
