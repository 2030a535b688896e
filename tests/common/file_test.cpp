#include <doctest/doctest.h>
#include <fcntl.h>

#include "common/file.hpp"
#include "tests/support.hpp"

namespace fief::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a tree is removed without following its links") {
  const TempDir folder;
  const fs::path tree = folder.path() / "tree";
  create_directories_durably(tree / "a" / "b");
  write_file_durably(folder.path() / "kept", "text");
  create_symbolic_link(folder.path(), tree / "a" / "out");
  remove_tree(tree);
  remove_tree(tree);
  CHECK_FALSE(fs::exists(tree));
  CHECK(read_file(folder.path() / "kept") == "text");
}

TEST_CASE("a draft changes nothing until it is committed") {
  const TempDir folder;
  const fs::path path = folder.path() / "file";
  write_file_durably(path, "old");
  fief::create_hard_link(path, folder.path() / "file.new");
  DraftFile(path).file().write("new");
  CHECK(read_file(path) == "old");
  CHECK_FALSE(fs::exists(folder.path() / "file.new"));

  const std::string large = std::string(3 << 20, 'x') + "end";
  write_file_durably(folder.path() / "large", large);
  copy_file_durably(folder.path() / "large", path);
  CHECK((read_file(path) == large));
}

TEST_CASE("a failure names the file, and tells a full disk from other causes") {
  try {
    File("/dev/full", O_WRONLY).write("text");
    FAIL("the write succeeded");
  } catch (const FileError& error) {
    CHECK(error.is_disk_full());
    CHECK(std::string(error.what()) == "cannot write /dev/full: No space left on device");
  }
}

}  // namespace
}  // namespace fief::test
