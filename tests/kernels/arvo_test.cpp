// Whole ships, on each real kernel. These are the slow suite.
#include "tests/kernels/support.hpp"

namespace fief::test {
namespace {

constexpr auto overwriting = fs::copy_options::recursive | fs::copy_options::overwrite_existing;

struct Ship : PierFixture {
  // Makes a brass pill from a folder.
  fs::path make_pill(const fs::path& source, const fs::path& older, Words flags = {}) const {
    fs::path pill = folder.path() / "brass.pill";
    flags.insert(flags.begin(), {"pill", source, "-B", older, "-o", pill});
    king_says(flags);
    return pill;
  }
  void boot(const fs::path& pill) { launch({"-F", "zod", "-B", pill, "-c", pier}); }
  std::string dojo(const std::string& line) const { return king_says({"dojo", pier, line}); }

  // Runs a generator that it has just committed, a thread, and a crash.
  void check_work(int zuse) const {
    CHECK(contains(dojo("`@ud`zuse"), std::to_string(zuse)));
    write_text(pier / "base/gen/twice.hoon", fmt::format("|=  a=@  (mul a {})\n", zuse));
    dojo("|commit %base");
    CHECK(contains(dojo("+twice 2"), std::to_string(2 * zuse)));
    CHECK(contains(dojo("|hi ~zod"), "hi ~zod successful"));
    CHECK(run_king({"dojo", pier, "(dec 0)"}).status == 1);
  }

  // Every mug is checked.
  void check_replay() {
    CHECK(stop().status == 0);
    king_says({"play", "--full", pier});
  }
};

TEST_CASE("a ship boots, works and replays on each kernel") {
  for (const int zuse : {417, 413, 411, 410, 409}) {
    const auto older = cached_input("brass-417.pill");
    const auto source = zuse == 417 ? older : cached_input(fmt::format("arvo-{}", zuse));
    if (!older || !source) continue;
    INFO(zuse);
    Ship ship;
    ship.boot(zuse == 417 ? *older : ship.make_pill(*source, *older));
    ship.dojo("|mount %base");
    ship.check_work(zuse);
    ship.check_replay();
  }
}

TEST_CASE_FIXTURE(Ship, "a live ship is upgraded from hoon 137 to 136, and on to 135") {
  const auto older = cached_input("brass-417.pill");
  const auto before = cached_input("arvo-410");
  const auto after = cached_input("arvo-409");
  if (!older || !before || !after) return;
  boot(make_pill(*before, *older));
  dojo("|mount %base");
  const fs::path base = pier / "base";
  for (const char* part :
       {"app", "gen", "lib", "mar", "sur", "sys", "ted", "sys.kelvin", "desk.bill"}) {
    fs::remove_all(base / part);
    fs::copy(*after / part, base / part, overwriting);
  }
  dojo("|commit %base");
  CHECK(contains(dojo("`@ud`hoon-version"), "136"));
  check_work(409);

  // No source of today's kernel is at hand, so this is the same one with today's numbers.
  const std::string script = R"(cd "$0" && sed -i '1,12s/136/135/' sys/hoon.hoon &&
      sed -i '1,12s/235/234/; s/%236 %235)/%236 %235 %234)/' sys/arvo.hoon &&
      sed -i '1,12s/321/320/' sys/lull.hoon && sed -i '1,12s/409/408/' sys/zuse.hoon sys.kelvin)";
  REQUIRE(run({"/bin/sh", {"-c", script, base}}).status == 0);
  dojo("|commit %base");
  CHECK(contains(dojo("`@ud`hoon-version"), "135"));
  check_work(408);
  check_replay();
}

TEST_CASE_FIXTURE(Ship,
                  "a %cash pill with another desk boots here and in Vere, and moves between") {
  const auto older = cached_input("brass-417.pill");
  const auto source = cached_input("arvo-409");
  const auto vere = runnable_vere();
  if (!older || !source || !vere) return;
  const fs::path desk = folder.path() / "extra";
  write_text(desk / "sys.kelvin", "\xef\xbb\xbf[%zuse 409]\r\n");
  write_text(desk / "gen/hello.hoon", "|=  a=@\r\n(add a 41)\r\n");
  fs::create_directory(desk / "mar");
  for (const char* mark : {"kelvin.hoon", "hoon.hoon", "mime.hoon", "noun.hoon"})
    fs::copy(*source / "mar" / mark, desk / "mar");
  const fs::path pill = make_pill(*source, *older, {"--desk", desk, "--cache"});
  boot(pill);
  CHECK(contains(dojo("+extra!hello 1"), "42"));
  CHECK(stop().status == 0);

  // Vere works on each pier. Its log has no cache, and must give the same mugs here.
  const fs::path ours = pier;
  king_says({"export", "--no-history", ours, folder.path() / "exported"});
  for (const bool is_exported : {true, false}) {
    pier = folder.path() / (is_exported ? "exported" : "booted");
    Words words{"-t", "--no-dock", pier};
    if (!is_exported) words.insert(words.end() - 1, {"-F", "zod", "-B", pill, "-c"});
    king.emplace(isolated({*vere, words}));
    await_live();
    // Vere closes a connection once its thread has ended.
    CHECK(Client(pier).ask("[0 %fyrd %base %code %noun %noun 0]").starts_with("[0 %avow 0 "));
    CHECK(Client(pier).ask("[0 %fyrd %base %absent %noun %noun 0]").starts_with("[0 %avow 1 "));
    // The second does not build, so its trace goes into the log.
    for (const char* file : {"/note/txt", "/app/ping/hoon"}) {
      const std::string request =
          fmt::format("[0 %ovum %c /sync %into %$ 1 [{} ~ /text/plain 2 '(a'] ~]", file);
      CHECK(Client(pier).ask(request) == "[0 %news %done]");
    }
    CHECK(stop().status == 0);
    CHECK(contains(king_says({"import", pier, pier.string() + "-back"}), "every mug matches"));
  }
}

TEST_CASE_FIXTURE(Ship, "Arvo 409's own tests pass") {
  const auto older = cached_input("brass-417.pill");
  const auto source = cached_input("arvo-409");
  const auto tests = cached_input("arvo-409-tests");
  if (!older || !source || !tests) return;
  const fs::path desk = folder.path() / "arvo";
  fs::copy(*source, desk, overwriting);
  fs::copy(*tests, desk / "tests", overwriting);
  boot(make_pill(desk, *older));
  CHECK(count_of(dojo("-test %/tests/sys"), "OK      /tests/") == 352);
  CHECK(count_of(dojo("-test %/tests/lib"), "OK      /tests/") == 214);
}

}  // namespace
}  // namespace fief::test
