#include "tests/support.hpp"

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
// Native Nock code takes SIGSEGV on purpose, so doctest must leave signals alone.
#define DOCTEST_CONFIG_NO_POSIX_SIGNALS
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cstdlib>

#include "common/error.hpp"
#include "common/file.hpp"

namespace fief::test {
namespace {

std::filesystem::path from_environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) throw Error(fmt::format("{} is not set", name));
  return value;
}

}  // namespace

std::filesystem::path source_path(std::string_view relative) {
  return from_environment("FIEF_SOURCE_DIR") / relative;
}

std::filesystem::path build_path(std::string_view relative) {
  return from_environment("FIEF_BUILD_DIR") / relative;
}

void report_skip(std::string_view need) {
  fmt::print("SKIPPED: {} (needs {})\n", doctest::getContextOptions()->currentTest->m_name, need);
}

std::optional<std::filesystem::path> cached_input(std::string_view name) {
  auto path = cache_folder() / name;
  if (std::filesystem::exists(path)) return path;
  report_skip(name);
  return std::nullopt;
}

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "fief-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw_system_error("cannot make a temporary directory");
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace fief::test
