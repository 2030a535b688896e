// A ship's folder. docs/pier.md has the layout.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "common/file.hpp"
#include "king/segment.hpp"

namespace fief {

// An open pier. No other king can open it while this object lives.
class Pier {
 public:
  // The pier appears whole or not at all. `path` must not exist.
  static Pier create(const std::filesystem::path& path, std::string_view ship_name,
                     Batch& boot_sequence);
  explicit Pier(const std::filesystem::path& path);
  Pier(Pier&&) = default;
  ~Pier();

  // Makes PIER/.run a link to this program. Tools made for Vere run `eval` through it.
  void link_runner(const std::filesystem::path& king) const;
  // Deletes the pier.
  void destroy();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::string& ship_name() const { return ship_name_; }
  [[nodiscard]] std::filesystem::path log_directory() const;
  // Holds a directory for each serf executable.
  [[nodiscard]] std::filesystem::path serfs_directory() const;

 private:
  std::filesystem::path path_;
  std::string ship_name_;
  File lock_;
};

}  // namespace fief
