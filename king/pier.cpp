#include "king/pier.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <sstream>

#include "common/error.hpp"
#include "king/event_log.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

constexpr int pier_version = 1;
constexpr std::string_view identity_file = ".fief/pier";
constexpr std::string_view lock_file = ".fief/lock";
constexpr std::string_view log_folder = ".fief/log";
constexpr std::string_view serfs_folder = ".fief/serfs";

// Absolute, and without a final slash, so that it has a parent and a name.
fs::path full_path(const fs::path& path) {
  const fs::path full = fs::weakly_canonical(fs::absolute(path));
  return full.has_filename() ? full : full.parent_path();
}

// A private, hidden directory beside `path`, so that a rename between the two is atomic.
fs::path make_sibling(const fs::path& path) {
  std::string pattern = path.parent_path() / ".fief-draft-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw_system_error("cannot create " + path.string());
  return pattern;
}

void require_pier(const fs::path& path) {
  const std::string name = path;
  if (access(path.c_str(), F_OK) != 0) throw_system_error("there is no pier at " + name);
  if (access((path / identity_file).c_str(), F_OK) == 0) return;
  if (errno == EACCES) throw_system_error("cannot open " + name);
  if (fs::exists(path / ".urb" / "log")) {
    throw Error(name + " is a pier of Vere's, which Fief cannot run yet");
  }
  throw Error(fmt::format("{} is not a pier: it has no {}", name, identity_file));
}

}  // namespace

Pier Pier::create(const fs::path& path, std::string_view ship_name, Batch& boot_sequence) {
  const fs::path target = full_path(path);
  if (fs::exists(fs::symlink_status(target))) {
    throw Error(path.string() + " already exists; to run a pier, give only its path");
  }
  const fs::path draft = make_sibling(target);
  try {
    EventLog::create(draft / log_folder, boot_sequence);
    write_file_durably(draft / identity_file,
                       fmt::format("fief-pier {}\nship {}\n", pier_version, ship_name));
    Pier pier(draft);
    rename_durably(draft, target);
    pier.path_ = target;
    return pier;
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    throw;
  }
}

Pier::Pier(const fs::path& path) {
  require_pier(path);
  path_ = full_path(path);

  std::istringstream identity(read_file(path / identity_file));
  std::string magic;
  int version = 0;
  std::string label;
  if (identity >> magic >> version && magic == "fief-pier" && version != pier_version) {
    throw Error(fmt::format("{} is in pier format {}, but this Fief reads format {}", path.string(),
                            version, pier_version));
  }
  if (!(identity >> label >> ship_name_) || magic != "fief-pier" || label != "ship") {
    throw Error((path / identity_file).string() + " is damaged");
  }

  File lock(path / lock_file, O_RDWR | O_CREAT);
  if (!lock.try_lock(std::chrono::milliseconds(500))) {
    const int holder = std::atoi(lock.read_to_end().c_str());
    throw Error(fmt::format("{} is locked: process {} is running it", path.string(), holder));
  }
  lock.truncate(0);
  lock.write(fmt::format("{}\n", getpid()));
  lock_ = std::move(lock);
}

// The file stays, since deleting a lock races with taking it. Scripts must not find a stale id.
Pier::~Pier() {
  if (lock_.is_open()) std::ignore = ftruncate(lock_.descriptor(), 0);
}

void Pier::link_runner(const fs::path& king) const {
  const fs::path link = path_ / ".run";
  std::error_code ignored;  // The ship does not need it.
  if (fs::read_symlink(link, ignored) == king) return;
  fs::remove(link, ignored);
  fs::create_symlink(king, link, ignored);
}

void Pier::destroy() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Pier::log_directory() const { return path_ / log_folder; }

fs::path Pier::serfs_directory() const { return path_ / serfs_folder; }

}  // namespace fief
