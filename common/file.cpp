#include "common/file.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>
#include <utility>
#include <vector>

#include "common/file_change.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;
using Kind = FileChange::Kind;

constexpr size_t copy_bytes = size_t{1} << 20;

int open_private(const char* path, int flags) {
  return open(path, flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

int64_t apply(const FileChange& change) {
  const int file = change.descriptor;
  const auto size = static_cast<off_t>(change.size);
  switch (change.kind) {
    case Kind::write:
      return pwrite(file, change.bytes.data(), change.bytes.size(),
                    static_cast<off_t>(change.offset));
    case Kind::append:
      return write(file, change.bytes.data(), change.bytes.size());
    case Kind::truncate:
      return ftruncate(file, size);
    case Kind::allocate:
      errno = posix_fallocate(file, 0, size);
      return errno == 0 ? 0 : -1;
    case Kind::clone:
      return ioctl(file, FICLONE, change.source);
    case Kind::sync:
      return fdatasync(file);
    case Kind::sync_directory:
      return fsync(file);
    case Kind::open:
      return open_private(change.path, change.flags);
    case Kind::make_directory:
      return mkdir(change.path, S_IRWXU);
    case Kind::remove:
      return std::remove(change.path);
    case Kind::rename:
      return std::rename(change.from, change.path);
    case Kind::link:
      return link(change.from, change.path);
    case Kind::symlink:
      return symlink(change.from, change.path);
  }
  broken_invariant("an unknown kind of file change");
}

// Negative if the change failed, with the cause in errno.
int64_t attempt(const FileChange& change) {
  static const auto intercept = reinterpret_cast<decltype(&fief_intercept_file_change)>(
      dlsym(RTLD_DEFAULT, "fief_intercept_file_change"));
  return TEMP_FAILURE_RETRY(intercept != nullptr ? intercept(change, apply) : apply(change));
}

[[noreturn]] void fail(std::string_view verb, std::string_view name, int code = errno) {
  throw FileError(fmt::format("cannot {} {}", verb, name), code);
}

int64_t make(std::string_view verb, const FileChange& change) {
  const int64_t result = attempt(change);
  if (result >= 0) return result;
  const int code = errno;
  fail(verb, *change.from == '\0' ? change.path : fmt::format("{} to {}", change.from, change.path),
       code);
}

FileChange change_to(const File& file, Kind kind, uint64_t size = 0) {
  return {.kind = kind, .path = file.name().c_str(), .descriptor = file.descriptor(), .size = size};
}

void write_all(const File& file, Kind kind, uint64_t offset, std::string_view bytes) {
  FileChange change = change_to(file, kind);
  change.offset = offset;
  change.bytes = bytes;
  while (!change.bytes.empty()) {
    const int64_t count = make("write", change);
    change.bytes.remove_prefix(count);
    change.offset += count;
  }
}

// False if the name is taken.
bool make_directory(const fs::path& path) {
  if (attempt({Kind::make_directory, path.c_str()}) == 0) return true;
  if (errno != EEXIST) fail("create", path.native());
  return false;
}

fs::path directory_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

}  // namespace

FileError::FileError(const std::string& what, int code)
    : Error(what + ": " + std::strerror(code)), code_(code) {}

File::File(const fs::path& path, int flags) : name_(path) {
  const bool may_change = (flags & (O_CREAT | O_TRUNC)) != 0;
  descriptor_ =
      may_change
          ? static_cast<int>(attempt({.kind = Kind::open, .path = path.c_str(), .flags = flags}))
          : open_private(path.c_str(), flags);
  if (descriptor_ < 0) fail("open", name_);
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

uint64_t File::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail("examine", name_);
  return status.st_size;
}

size_t File::read_some(std::span<char> into) const {
  const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, into.data(), into.size()));
  if (count < 0) fail("read", name_);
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
    if (more < 0) fail("read", name_);
    if (more == 0) break;
    filled += more;
  }
  bytes.resize(filled);
  return bytes;
}

void File::write(std::string_view bytes) const { write_all(*this, Kind::append, 0, bytes); }

void File::write_at(uint64_t offset, std::string_view bytes) const {
  write_all(*this, Kind::write, offset, bytes);
}

void File::truncate(uint64_t size) const {
  make("truncate", change_to(*this, Kind::truncate, size));
}

void File::try_truncate(uint64_t size) const noexcept {
  attempt(change_to(*this, Kind::truncate, size));
}

void File::allocate(uint64_t size) const {
  make("make room for", change_to(*this, Kind::allocate, size));
}

void File::sync() const { make("sync", change_to(*this, Kind::sync)); }

bool File::try_lock(std::chrono::milliseconds patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) fail("lock", name_);
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

File standard_input() { return File::adopt(dup(STDIN_FILENO), "standard input"); }

fs::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return fs::path(cache) / "fief";
  const char* home = std::getenv("HOME");
  return std::string(home != nullptr ? home : "") + "/.cache/fief";
}

std::string read_file(const fs::path& path) { return File(path, O_RDONLY).read_to_end(); }

void rename_file(const fs::path& from, const fs::path& to) {
  make("rename", {Kind::rename, to.c_str(), from.c_str()});
}

void create_hard_link(const fs::path& existing, const fs::path& link) {
  make("link", {Kind::link, link.c_str(), existing.c_str()});
}

void create_symbolic_link(const fs::path& target, const fs::path& link) {
  make("link", {Kind::symlink, link.c_str(), target.c_str()});
}

fs::path create_unique_directory(const fs::path& prefix) {
  for (;;) {
    uint32_t suffix = 0;
    if (getentropy(&suffix, sizeof suffix) != 0) fail("name", prefix.native());
    fs::path path = fmt::format("{}{:08x}", prefix.native(), suffix);
    if (make_directory(path)) return path;
  }
}

void remove_tree(const fs::path& path) {
  std::error_code failure;
  const fs::file_status status = fs::symlink_status(path, failure);
  if (status.type() == fs::file_type::not_found) return;
  if (fs::is_directory(status)) {
    const std::vector<fs::path> entries(fs::directory_iterator(path, failure), {});
    for (const fs::path& entry : entries) remove_tree(entry);
  }
  if (failure) fail("remove", path.native(), failure.value());
  if (attempt({Kind::remove, path.c_str()}) != 0 && errno != ENOENT) fail("remove", path.native());
}

void try_remove_tree(const fs::path& path) noexcept {
  try {
    remove_tree(path);
  } catch (const std::exception&) {
    // The failure that called for cleaning up is the one to report.
  }
}

void sync_directory(const fs::path& directory) {
  make("sync", change_to(File(directory, O_RDONLY | O_DIRECTORY), Kind::sync_directory));
}

void create_directories_durably(const fs::path& directory) {
  fs::path made;
  for (const auto& part : directory) {
    made /= part;
    if (make_directory(made)) sync_directory(directory_of(made));
  }
}

void rename_durably(const fs::path& from, const fs::path& to) {
  rename_file(from, to);
  sync_directory(directory_of(to));
}

void write_file_durably(const fs::path& path, std::string_view bytes) {
  DraftFile draft(path);
  draft.file().write(bytes);
  draft.commit();
}

void copy_file_durably(const fs::path& from, const fs::path& to) {
  const File source(from, O_RDONLY);
  DraftFile draft(to);
  FileChange clone = change_to(draft.file(), Kind::clone);
  clone.source = source.descriptor();
  if (attempt(clone) != 0) {
    std::string bytes(copy_bytes, '\0');
    while (const size_t count = source.read_some(bytes)) draft.file().write({bytes.data(), count});
  }
  draft.commit();
}

// A draft left by a crash is removed, not emptied, since it may be a hard link to a file in use.
DraftFile::DraftFile(fs::path path) : path_(std::move(path)) {
  const fs::path draft = path_.string() + ".new";
  remove_tree(draft);
  file_ = File(draft, O_RDWR | O_CREAT | O_EXCL);
}

DraftFile::~DraftFile() {
  if (!is_committed_) try_remove_tree(file_.name());
}

void DraftFile::commit() {
  file_.sync();
  rename_durably(file_.name(), path_);
  is_committed_ = true;
}

}  // namespace fief
