// Where tests find their data.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace fief::test {

// A path in the source tree, and one in the build tree. `meson test` says where both are.
std::filesystem::path source_path(std::string_view relative);
std::filesystem::path build_path(std::string_view relative);

// Reports the running test as skipped, for want of this.
void report_skip(std::string_view need);

// An outside input from the cache folder. If it is absent, reports the running test as skipped.
std::optional<std::filesystem::path> cached_input(std::string_view name);

// A fresh directory that is deleted with this object.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace fief::test
