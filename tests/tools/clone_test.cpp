#include <fmt/core.h>

#include "king/history.hpp"
#include "king/pier.hpp"
#include "tests/tools/commands.hpp"

namespace fief::test {
namespace {

namespace fs = std::filesystem;

uint64_t last_event(const fs::path& pier) {
  return History(PierFolder(pier).log_directory()).last_event();
}

std::string checksums(const fs::path& pier) {
  return output_of(shell(R"(find "$0" -type f -exec md5sum {} + | sort)", {pier}));
}

TEST_CASE_FIXTURE(PierFixture, "a clone and its source go their own ways") {
  create();
  put("key", "1");
  PierFixture clone;
  check_failure(run_king({"clone", pier, clone.pier}), "is running it");
  stop();
  const std::string before = checksums(pier);
  king_output({"clone", pier, clone.pier});
  CHECK(fs::hard_link_count(segment_path(clone.pier / ".fief/log", 1)) == 2);
  check_failure(run_king({"clone", pier, clone.pier}), "already exists");
  check_failure(run_king({"clone", pier, pier / "inner"}), "is inside");

  clone.restart();
  CHECK(clone.get("key") == "1");
  clone.put("key", "2");
  CHECK(clone.stop().status == 0);
  CHECK(checksums(pier) == before);
  const std::string clone_before = checksums(clone.pier);
  restart();
  CHECK(get("key") == "1");
  put("key", "3");
  stop();
  CHECK(checksums(clone.pier) == clone_before);

  fs::remove_all(pier);
  king_output({"check", clone.pier});
  clone.restart();
  CHECK(clone.get("key") == "2");
}

TEST_CASE_FIXTURE(PierFixture, "a clone can be made at any event that the log can reach") {
  create();
  std::vector<uint64_t> events;
  for (int value = 0; value < 6; ++value) {
    put("key", std::to_string(value));
    events.push_back(last_event(pier));
    if (value == 1 || value == 3) king_output({"chop", pier});
  }
  stop();
  check_failure(run_king({"clone", "--at", "2", pier, folder.path() / "x"}), "can be cloned at");
  check_failure(run_king({"clone", "--at", "999", pier, folder.path() / "x"}), "can be cloned at");
  CHECK(!exists(folder.path() / "x"));

  const History history(PierFolder(pier).log_directory());
  for (int value = 1; value < 6; ++value) {
    if (events[value] + 1 < history.first_event()) continue;
    PierFixture clone;
    king_output({"clone", "--at", std::to_string(events[value]), pier, clone.pier});
    CHECK(last_event(clone.pier) == events[value]);
    clone.restart();
    CHECK(clone.get("key") == std::to_string(value));
  }
}

TEST_CASE_FIXTURE(PierFixture, "many clones are made of one pier at once, even a killed one") {
  create();
  put("key", "1");
  stop(SIGKILL);
  output_of(shell(R"(seq 8 | xargs -P 8 -I {} "$0" clone "$1" "$1-{}")", {king_program(), pier}));
  pier += "-8";
  restart();
  CHECK(get("key") == "1");
}

TEST_CASE("a real ship is not cloned") {
  const TempDir folder;
  Pier::create(folder.path() / "real", {.ship_name = "~nec", .is_fake = false}, [](const Pier&) {});
  check_failure(run_king({"clone", folder.path() / "real", folder.path() / "twin"}), "a real ship");
}

TEST_CASE_FIXTURE(PierFixture, "a stopped pier resumes at another path, from its snapshot") {
  create();
  put("key", "1");
  stop();
  const uint64_t event = last_event(pier);
  PierFixture copy;
  copy.pier += " with spaces";
  output_of(shell(R"(mkdir "$1" && tar -C "$0" -c . | tar -C "$1" -x)", {pier, copy.pier}));
  fs::remove_all(pier);
  copy.restart();
  CHECK(copy.get("key") == "1");
  CHECK(has(king_output({"metrics", copy.pier}), fmt::format("fief_snapshot_event {}\n", event)));
}

}  // namespace
}  // namespace fief::test
