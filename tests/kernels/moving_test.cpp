// `king import` and `king export`, on the starter kernel.
#include <fcntl.h>

#include <map>

#include "king/vere/database.hpp"
#include "tests/kernels/support.hpp"

namespace fief::test {
namespace {

// The contents and the time of everything in a folder.
auto fingerprint(const fs::path& folder) {
  std::map<fs::path, std::pair<std::string, fs::file_time_type::rep>> entries;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    entries[entry] = {entry.is_regular_file() ? read_file(entry) : "",
                      entry.last_write_time().time_since_epoch().count()};
  }
  return entries;
}

// A stopped pier with two values in its store.
struct Move : PierFixture {
  Move() {
    create({"-F", "sampel-palnet"});
    put("a", "1");
    CHECK(stop().status == 0);
    king_says({"cram", pier});
    restart();
    put("b", "2");
    CHECK(stop().status == 0);
  }

  // Imports `theirs` in place of the pier, and checks its store.
  std::string import_back(Words flags = {}) {
    const auto before = fingerprint(theirs);
    pier = folder.path() / fmt::format("imported-{}", ++import_count);
    flags.insert(flags.begin(), {"import", theirs, pier});
    std::string report = king_says(flags);
    CHECK(fingerprint(theirs) == before);
    CHECK(contains(report, "~sampel-palnet"));
    restart();
    CHECK(get("a") == "1");
    CHECK(get("b") == "2");
    CHECK(stop().status == 0);
    return report;
  }

  void check_refused(std::string_view cause, Words flags = {}) const {
    const auto count = [&] { return std::distance(fs::directory_iterator(folder.path()), {}); };
    const auto before = count();
    flags.insert(flags.begin(), {"import", theirs, folder.path() / "refused"});
    check_failure(run_king(flags), cause);
    CHECK(count() == before);
  }

  // Leaves `theirs` with one epoch, of the events after `base`. The last one's mug is xored.
  void rewrite_log(uint64_t base, uint32_t mug_change = 0) const {
    const fs::path old_epoch = folder.path() / "old";
    const fs::path epoch = theirs / fmt::format(".urb/log/0i{}", base);
    fs::rename(theirs / ".urb/log/0i0", old_epoch);
    write_text(epoch / "epoc.txt", "2");
    const vere::Database from(old_epoch, vere::Database::Mode::read);
    std::vector<vere::Event> events;
    from.for_each_event(base + 1, [&](const vere::Event& event) {
      events.push_back(event);
      return true;
    });
    events.back().mug ^= mug_change;
    vere::Database to(epoch, vere::Database::Mode::create);
    for (const vere::Event& event : events) to.append(event);
    to.commit();
  }

  [[nodiscard]] fs::path rock() const { return *fs::directory_iterator(pier / ".urb/roc"); }

  fs::path theirs = folder.path() / "theirs";
  int import_count = 0;
};

TEST_CASE_FIXTURE(Move, "a pier is exported and imported with its log and its mounted desks") {
  write_text(pier / "base/gen/new.hoon", "uncommitted");
  CHECK(contains(king_says({"export", pier, theirs}), "whole log"));
  check_failure(run_king({"export", pier, theirs}), "already exists");
  check_failure(run_king({"import", theirs, theirs / "inner"}), "is inside");
  check_failure(run_king({"import", pier, folder.path() / "new"}), "already a pier of Fief's");
  CHECK(contains(import_back(), "whole log"));
  CHECK(read_file(pier / "base/gen/new.hoon") == "uncommitted");
  restart();
  check_failure(run_king({"export", pier, folder.path() / "new"}), "is locked");
}

TEST_CASE_FIXTURE(Move, "a trimmed pier is exported as its state") {
  king_says({"chop", "--all", pier});
  CHECK(contains(king_says({"export", pier, theirs}), "state alone"));
  CHECK(contains(import_back(), "at event 2,"));
}

TEST_CASE_FIXTURE(Move, "a real ship stays real, and comes back to run only with -L") {
  king_says({"export", pier, theirs});
  vere::Database top(theirs / ".urb/log", vere::Database::Mode::create);
  top.put_meta("fake", "\1");
  top.commit();
  pier = folder.path() / "real";
  CHECK(contains(king_says({"import", theirs, pier}), "king -L"));
  check_failure(run_briefly(), "-L");
  CHECK(run_briefly({"-L"}).status == 0);
  const fs::path again = folder.path() / "again";
  CHECK(contains(king_says({"export", pier, again}), "run only one"));
  CHECK(vere::Database(again / ".urb/log", vere::Database::Mode::read).meta("fake") == "\1");
}

TEST_CASE_FIXTURE(Move, "a chopped pier is imported from a rock that has the logged mug") {
  king_says({"export", pier, theirs});
  const fs::path ours = rock();
  const uint64_t event = std::stoull(ours.stem());
  rewrite_log(event - 2);
  check_refused("urbit cram");
  write_text(rock_path(theirs, event - 1), read_file(ours));
  check_refused("is not the state at event");
  write_text(rock_path(theirs, event), read_file(ours).substr(0, 1000));
  check_refused("damaged or cut short");
  write_text(rock_path(theirs, event), read_file(ours));
  check_refused("no rock 1.jam", {"-r", "1"});
  CHECK(contains(import_back(), fmt::format("rock of event {}", event)));
}

TEST_CASE_FIXTURE(Move, "a pier that is running, damaged or has a wrong mug is not imported") {
  king_says({"export", pier, theirs});
  {
    const File lock(theirs / ".vere.lock", O_RDWR | O_CREAT);
    REQUIRE(lockf(lock.descriptor(), F_TLOCK, 1) == 0);
    check_refused("Vere is running");
  }
  rewrite_log(0, 1);
  check_refused("replay differs at event");
  fs::resize_file(theirs / ".urb/log/0i0/data.mdb", 16384);
  check_refused("damaged or cut short");
}

TEST_CASE_FIXTURE(Move, "a pier goes to Vere 4.6 and comes back") {
  const auto vere = runnable_vere();
  if (!vere) return;
  Words words{"export", pier, theirs};
  SUBCASE("with its history") {}
  SUBCASE("without") { words.emplace_back("--no-history"); }
  king_says(words);

  pier = theirs;
  king.emplace(isolated({*vere, {"-t", "--no-dock", theirs}}));
  await_live();
  CHECK(get("b") == "2");
  put("c", "3");
  check_refused("Vere is running");
  CHECK(stop().status == 0);
  CHECK(contains(import_back(), "whole log"));

  for (const char* command : {"roll", "chop", "cram"})
    REQUIRE(run({*vere, {command, theirs}}).status == 0);
  CHECK(contains(import_back(), "from the rock"));
  restart();
  CHECK(get("c") == "3");
}

}  // namespace
}  // namespace fief::test
