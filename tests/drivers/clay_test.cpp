// Mounts, with the puppet kernel in Clay's place.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <set>

#include "common/noun_text.hpp"
#include "king/clay/scan.hpp"
#include "tests/drivers/puppet.hpp"

namespace fief::test {
namespace {

namespace fs = std::filesystem;
using Changes = std::set<std::string>;

std::string file(std::string_view path, std::string_view text) {
  return fmt::format("[{} ~ /text/plain {} '{}']", path, text.size(), text);
}

void put_file(const fs::path& path, std::string_view text) {
  fs::create_directories(path.parent_path());
  File(path, O_WRONLY | O_CREAT | O_TRUNC).write(text);
}

// Each as "a/txt=contents" or "a/txt gone".
Changes describe(Noun changes) {
  Changes described;
  for (; changes.is_cell(); changes = changes.tail()) {
    const auto data = slot(changes.head(), 31);
    described.insert(slashed_name(knots_of(changes.head().head())) +
                     (data ? "=" + *to_text(*data) : " gone"));
  }
  return described;
}

struct Mounted : Puppet {
  Mounted() {
    boot();
    update(file("/a/txt", "one") + file("/lib/b/hoon", "two") + file("/lib/c/hoon", "three"));
  }

  void update(const std::string& changes, std::string_view mount = "%work") {
    std::string spaced = changes;
    for (size_t at = 0; (at = spaced.find("][", at)) != std::string::npos;)
      spaced.insert(++at, " ");
    emit("/sync", fmt::format("%ergo {} {} ~", mount, spaced));
  }

  // The kernel accepts the commit if it is given changes to echo.
  Changes commit(const std::string& echo = "") {
    order(echo.empty() ? "%upon %into ~" : "%upon %into [%ergo %work " + echo + " ~] ~");
    emit("/sync", "%dirk %work");
    const Noun event = take("into", 1)[0];
    CHECK(untyped_text(*slot(event, 14)) == "%work");
    return describe(*slot(event, 31));
  }

  std::string unmount() {
    emit("/sync", "%ogre %work");
    return stop().errors;
  }

  fs::path desk = pier / "work";
};

TEST_CASE_FIXTURE(Mounted, "clay: a commit sends only what changed, also after a restart") {
  CHECK(read_file(desk / "lib/b.hoon") == "two");
  CHECK(commit().empty());
  put_file(desk / "a.txt", "uno");
  put_file(desk / "new/d.e.txt", "four");
  CHECK(commit(file("/a/txt", "tidied")) == Changes{"a/txt=uno", "new/d.e/txt=four"});
  CHECK(read_file(desk / "a.txt") == "uno");
  CHECK(commit().empty());

  stop(SIGKILL);
  fs::remove(desk / "lib/b.hoon");
  put_file(desk / "lib/c.hoon", "three");
  restart({"-p", "0"});
  CHECK(commit("[/lib/b/hoon ~]") == Changes{"lib/b/hoon gone"});
  CHECK(commit().empty());
}

TEST_CASE_FIXTURE(Mounted, "clay: changes that the kernel did not commit are sent again") {
  put_file(desk / "a.txt", "uno");
  fs::remove(desk / "lib/c.hoon");
  const Changes changes{"a/txt=uno", "lib/c/hoon gone"};
  CHECK(commit() == changes);
  // Not an echo, since it comes from another event.
  update(file("/a/txt", "theirs"));
  order("%fail %into");
  emit("/sync", "%dirk %work");
  CHECK(commit() == changes);
  CHECK(has(unmount(), "clay: bail"));
  CHECK(read_file(desk / "a.txt") == "uno");
}

TEST_CASE_FIXTURE(Mounted, "clay: an update is written exactly, but never over uncommitted work") {
  put_file(desk / "a.txt", "mine");
  put_file(desk / "lib/b.hoon", "mine too");
  put_file(desk / "fresh.txt", "new here");
  update(file("/a/txt", "x") + "[/lib/b/hoon ~]" + file("/fresh/txt", "y") + "[/lib/c/hoon ~]" +
         "[/zeros/bin ~ /a/b 3 1]");
  CHECK_FALSE(fs::exists(desk / "lib/c.hoon"));
  CHECK(read_file(desk / "zeros.bin") == std::string("\1\0\0", 3));
  CHECK(commit() == Changes{"a/txt=mine", "lib/b/hoon=mine too", "fresh/txt=new here"});
  const std::string errors = stop().errors;
  for (const char* name : {"work/a.txt", "work/lib/b.hoon", "work/fresh.txt"}) {
    CHECK(has(errors, name));
  }
}

TEST_CASE_FIXTURE(Mounted, "clay: unmounting removes what is committed, and nothing else") {
  SUBCASE("all of it") {
    fs::create_directories(desk / "empty/too");
    unmount();
    CHECK_FALSE(fs::exists(desk));
  }
  SUBCASE("with work in it") {
    put_file(desk / "a.txt", "mine");
    put_file(desk / "new/d.txt", "mine");
    fs::create_directories(desk / ".git/refs");
    const std::string errors = unmount();
    for (const std::string name : {"a.txt", "new/d.txt", ".git"}) {
      CHECK(has(errors, "kept work/" + name));
      CHECK(fs::exists(desk / name));
    }
    CHECK(fs::exists(desk / ".git/refs"));
    CHECK_FALSE(fs::exists(desk / "lib"));
  }
}

TEST_CASE_FIXTURE(Mounted, "clay: a commit follows links, and names each file that it skips") {
  const Words skipped{"README.md", "Makefile", "a.txt~", ".hidden.txt", "a b.txt", "!a.txt"};
  for (const std::string& name : skipped) put_file(desk / name, "x");
  REQUIRE(mkfifo((desk / "pipe.txt").c_str(), 0600) == 0);
  fs::create_symlink(".", desk / "loop");
  put_file(folder.path() / "outside.txt", "linked");
  fs::create_symlink(folder.path() / "outside.txt", desk / "link.txt");
  // Files that cannot be seen have not been deleted.
  fs::remove_all(desk / "lib");
  fs::create_symlink("nowhere", desk / "lib");
  CHECK(commit() == Changes{"link/txt=linked"});
  const std::string errors = stop().errors;
  for (const std::string& name : skipped) CHECK(has(errors, "skipped work/" + name + ": "));
  for (const std::string name : {"pipe.txt", "loop", "lib"}) {
    CHECK(has(errors, "skipped work/" + name + ": "));
  }
}

TEST_CASE_FIXTURE(Mounted, "clay: names from the kernel stay inside their mount") {
  const fs::path outside = folder.path() / "outside";
  put_file(outside / "b.hoon", "two");
  fs::remove_all(desk / "lib");
  fs::create_symlink(outside, desk / "lib");
  update(file("['..' '..' 'x' 'txt' ~]", "up") + file("['../../y' 'txt' ~]", "slash") +
         file("/lib/b/hoon", "through") + file("/lib/d/hoon", "through") + "[5 5]");
  for (const char* mount : {"'..'", "'.fief'", "'.urb'", "''", "'../outside'", "[1 2]"}) {
    update(file("/z/txt", "z"), mount);
    emit("/sync", fmt::format("%ogre {}", mount));
  }
  CHECK(read_file(desk / "!../!../x.txt") == "up");
  CHECK(commit() == Changes{"lib/c/hoon gone"});
  CHECK(has(unmount(), "did not update work/lib/b.hoon"));
  CHECK(read_file(outside / "b.hoon") == "two");
  const auto count = [](const fs::path& path) {
    return std::distance(fs::directory_iterator(path), {});
  };
  CHECK(count(outside) == 1);
  CHECK(count(folder.path()) == 2);
  CHECK(run_briefly({"-p", "0"}).status == 0);
}

TEST_CASE_FIXTURE(Mounted, "clay: a single file can be mounted, and a lost index is harmless") {
  update(file("/hoon", "alone"));
  CHECK(read_file(pier / "work.hoon") == "alone");
  put_file(pier / "work.hoon", "edited");
  CHECK(commit() == Changes{"hoon=edited"});
  stop();
  put_file(pier / ".fief/mounts/work.jam", "damaged");
  restart({"-p", "0"});
  CHECK(commit() == Changes{"a/txt=one", "lib/b/hoon=two", "lib/c/hoon=three"});
}

}  // namespace
}  // namespace fief::test
