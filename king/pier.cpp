#include "king/pier.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <sstream>
#include <utility>

#include "common/error.hpp"
#include "king/check_line.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

constexpr int pier_version = 2;
constexpr std::string_view identity_file = ".fief/pier";
constexpr std::string_view lock_file = ".fief/lock";
constexpr const char* vere_lock_link = ".vere.lock";
constexpr std::string_view log_folder = ".fief/log";
constexpr std::string_view serfs_folder = ".fief/serfs";
constexpr std::string_view scratch_folder = ".fief/scratch";

// Absolute, and without a final slash, so that it has a parent and a name.
fs::path full_path(const fs::path& path) {
  const fs::path full = fs::weakly_canonical(fs::absolute(path));
  return full.has_filename() ? full : full.parent_path();
}

void require_pier(const fs::path& path) {
  const std::string name = path;
  if (access(path.c_str(), F_OK) != 0) throw_system_error("there is no pier at " + name);
  if (access((path / identity_file).c_str(), F_OK) == 0) return;
  if (errno == EACCES) throw_system_error("cannot open " + name);
  if (fs::exists(path / ".urb" / "log")) {
    throw Error(
        fmt::format("{0} is a pier of Vere's; convert it with `king import {0} NEW_PIER`", name));
  }
  throw Error(fmt::format("{} is not a pier: it has no {}", name, identity_file));
}

std::string text_of(const PierIdentity& identity) {
  return with_check_line(fmt::format("fief-pier {}\nship {}\n{}{}", pier_version,
                                     identity.ship_name, identity.is_fake ? "" : "real\n",
                                     identity.keeps_history ? "keep-history\n" : ""));
}

void write_identity(const fs::path& pier, const PierIdentity& identity) {
  write_file_durably(pier / identity_file, text_of(identity));
}

PierIdentity read_identity(const fs::path& pier) {
  const std::string text = read_file(pier / identity_file);
  std::istringstream words(text);
  std::string word;
  int version = 0;
  if (words >> word >> version && word == "fief-pier" && version > pier_version) {
    throw Error(
        fmt::format("{} is in pier format {}, but this Fief reads up to format {}; upgrade Fief, "
                    "or if no newer one wrote it, restore {} from a copy",
                    pier.string(), version, pier_version, identity_file));
  }
  PierIdentity identity;
  words >> word >> identity.ship_name;
  // Format 1 has nothing but the name.
  if (text == fmt::format("fief-pier 1\nship {}\n", identity.ship_name)) return identity;
  while (words >> word) {
    identity.is_fake &= word != "real";
    identity.keeps_history |= word == "keep-history";
  }
  if (text == text_of(identity)) return identity;
  throw Error((pier / identity_file).string() + " is damaged; restore it from a copy");
}

}  // namespace

PierFolder::PierFolder(const fs::path& path) {
  require_pier(path);
  path_ = full_path(path);
  identity_ = read_identity(path);
}

fs::path PierFolder::log_directory() const { return path_ / log_folder; }

fs::path PierFolder::serfs_directory() const { return path_ / serfs_folder; }

fs::path PierFolder::own_serf_directory() const { return serfs_directory() / "fief"; }

fs::path PierFolder::make_scratch() const {
  create_directories_durably(path_ / scratch_folder);
  return create_unique_directory(path_ / scratch_folder / "");
}

std::optional<int> PierFolder::holder() const {
  if (!fs::exists(path_ / lock_file)) return std::nullopt;
  const File lock(path_ / lock_file, O_RDONLY);
  if (flock(lock.descriptor(), LOCK_SH | LOCK_NB) == 0) return std::nullopt;
  return std::atoi(lock.read_to_end().c_str());
}

fs::path PierFolder::lock_path() const { return path_ / lock_file; }

void PierFolder::report_lock(const File& lock) const {
  const int holder = std::atoi(lock.read_to_end().c_str());
  if (holder <= 0)
    throw Error(path_.string() + " is in use, as by `king clone`; try again when that ends");
  throw Error(fmt::format("{0} is locked: process {1} is running it; stop that with `kill {1}`",
                          path_.string(), holder));
}

Pier Pier::create(const fs::path& path, const PierIdentity& identity,
                  const std::function<void(const Pier& draft)>& fill) {
  if (fs::exists(fs::symlink_status(full_path(path)))) {
    throw Error(path.string() + " already exists; to run a pier, give only its path");
  }
  std::optional<Pier> pier;
  const fs::path target = create_whole_folder(path, [&](const fs::path& draft) {
    create_directories_durably((draft / identity_file).parent_path());
    write_identity(draft, identity);
    fill(pier.emplace(draft));
  });
  pier->path_ = target;
  return *std::move(pier);
}

Pier::Pier(const fs::path& path) : PierFolder(path) {
  File lock(path / lock_file, O_RDWR | O_CREAT);
  if (!lock.try_lock(std::chrono::milliseconds(500))) report_lock(lock);
  try_remove_tree(path_ / scratch_folder);
  lock.truncate(0);
  lock.write(fmt::format("{}\n", getpid()));
  lock_ = std::move(lock);
  identity_ = read_identity(path_);  // The last holder may just have changed it.
  // Brings format 1 up to date.
  if (read_file(path_ / identity_file) != text_of(identity_)) write_identity(path_, identity_);
  // A king that was killed may have renamed the pier into place, and not synced that.
  if (access(path_.parent_path().c_str(), R_OK) == 0) sync_directory(path_.parent_path());

  // The log holds the ship's keys, and an archive or a copy may have opened up the folder.
  std::error_code ignored;  // As when it is another user's.
  fs::permissions(path_, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
                  ignored);
}

// The file stays, since deleting a lock races with taking it. Scripts must not find a stale id.
Pier::~Pier() {
  if (!lock_.is_open()) return;
  lock_.try_truncate(0);
  try_remove_tree(path_ / vere_lock_link);  // Scripts wait for it to go.
}

void Pier::set_keeps_history(bool keeps) {
  if (std::exchange(identity_.keeps_history, keeps) != keeps) write_identity(path_, identity_);
}

void Pier::link_for_tools(const fs::path& king) const {
  for (const auto& [name, target] : {std::pair{".run", king}, {vere_lock_link, lock_file}}) {
    std::error_code ignored;
    if (fs::read_symlink(path_ / name, ignored) == target) continue;
    try {
      remove_tree(path_ / name);
      create_symbolic_link(target, path_ / name);
    } catch (const Error&) {
      // The ship does not need them.
    }
  }
}

void Pier::destroy() {
  // Without this file, what a crash leaves is not taken for a pier.
  try_remove_tree(path_ / identity_file);
  sync_directory((path_ / identity_file).parent_path());
  try_remove_tree(path_);
}

void require_new_place(const fs::path& path, const fs::path& source) {
  if (fs::exists(fs::symlink_status(path))) {
    throw Error(path.string() + " already exists; name a new folder");
  }
  const fs::path way = fs::relative(fs::absolute(path), source);
  if (!way.empty() && *way.begin() != "..") {
    throw Error(
        fmt::format("{} is inside {}; name a folder elsewhere", path.string(), source.string()));
  }
}

fs::path create_whole_folder(const fs::path& path,
                             const std::function<void(const fs::path& draft)>& fill) {
  fs::path target = full_path(path);
  if (access(target.parent_path().c_str(), W_OK) != 0)
    throw_system_error("cannot create " + path.string());
  // Beside the target, so that the rename is atomic.
  const fs::path draft = create_unique_directory(target.parent_path() / ".fief-draft-");
  try {
    fill(draft);
    rename_durably(draft, target);
  } catch (...) {
    try_remove_tree(draft);
    throw;
  }
  return target;
}

}  // namespace fief
