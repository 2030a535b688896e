// A ship's folder. docs/formats.md has the layout.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "common/file.hpp"

namespace fief {

struct PierIdentity {
  std::string ship_name;
  bool is_fake = true;  // A starter ship is fake too.
  bool keeps_history = false;
};

// A pier to look at, which may be running.
class PierFolder {
 public:
  explicit PierFolder(const std::filesystem::path& path);

  // Absolute.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const PierIdentity& identity() const { return identity_; }
  [[nodiscard]] std::filesystem::path log_directory() const;
  // Holds a directory for each serf executable.
  [[nodiscard]] std::filesystem::path serfs_directory() const;
  [[nodiscard]] std::filesystem::path own_serf_directory() const;
  // Makes a folder for passing work. Any that are left over go when the pier is next locked.
  [[nodiscard]] std::filesystem::path make_scratch() const;
  // The process that has the pier locked, if any.
  [[nodiscard]] std::optional<int> holder() const;
  [[nodiscard]] std::filesystem::path lock_path() const;
  // Throws an Error that says who has the lock.
  [[noreturn]] void report_lock(const File& lock) const;

 protected:
  std::filesystem::path path_;
  PierIdentity identity_;
};

// A pier to change. No one else can lock it while this object lives.
class Pier : public PierFolder {
 public:
  // `fill` makes the log, and anything else, in a draft. The pier then appears whole; if `fill`
  // throws, it does not appear. `path` must not exist.
  static Pier create(const std::filesystem::path& path, const PierIdentity& identity,
                     const std::function<void(const Pier& draft)>& fill);
  explicit Pier(const std::filesystem::path& path);
  Pier(Pier&&) = default;
  ~Pier();

  void set_keeps_history(bool keeps);
  // Makes the links that tools for Vere look for: .run to this program, and .vere.lock.
  void link_for_tools(const std::filesystem::path& king) const;
  // Deletes the pier.
  void destroy();

 private:
  File lock_;
};

// Throws Error if `path` exists, or lies within `source`, which must not change.
void require_new_place(const std::filesystem::path& path, const std::filesystem::path& source);

// Has `fill` work in a hidden, private folder, which then becomes `path`. If `fill` throws, nothing
// is left. Gives the absolute path.
std::filesystem::path create_whole_folder(
    const std::filesystem::path& path,
    const std::function<void(const std::filesystem::path& draft)>& fill);

}  // namespace fief
