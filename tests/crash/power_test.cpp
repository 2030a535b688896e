// The power fails, or the disk does, at each change that real kings and serfs make to a pier.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <mutex>
#include <utility>

#include "common/protocol.hpp"
#include "tests/crash/disk.hpp"
#include "tests/crash/store.hpp"

namespace fief::test {
namespace {

namespace fs = std::filesystem;
using crash::Disk;
using crash::Entry;
using crash::Survivors;

struct Intercepted : Store {
  Intercepted() {
    environment = {"LD_PRELOAD=" + build_path("tests/crash/libinterceptor.so").string(),
                   "FIEF_CRASH_JOURNAL=" + journal_path.string()};
    on_release = [this] {
      const std::lock_guard lock(journal);
      journal->released = released;
    };
  }

  // Under the lock, so that no change is made but not recorded.
  void kill_king() {
    const std::lock_guard lock(journal);
    close(SIGKILL);
  }

  // Ends with an entry that changes nothing, and says what was released in all.
  std::vector<Entry> take_changes() {
    const std::lock_guard lock(journal);
    journal.add({.kind = FileChange::Kind::sync});
    return journal.take();
  }

  void restore(Disk& disk, uint64_t released_before, uint64_t sent_before) {
    king.reset();
    disk.restore(folder.path());
    take_changes();
    released = released_before;
    sent = acknowledged = sent_before;
    on_release();
  }

  TempDir outside;
  fs::path journal_path = outside.path() / "journal";
  crash::Journal journal{journal_path.c_str()};
  std::mt19937_64 random{setting("FIEF_CRASH_SEED", 1)};
};

struct PowerLoss : Intercepted {
  // Runs `life`, then crashes it at each change in turn.
  void crash_throughout(const std::function<void()>& life) {
    take_changes();
    const Disk before(folder.path());
    journal->are_syncs_slow = true;
    life();
    journal->are_syncs_slow = false;

    const std::vector<Entry> changes = take_changes();
    Disk after = before;
    for (const Entry& change : changes) after.apply(change);
    REQUIRE_MESSAGE(after.listing() == Disk(folder.path()).listing(),
                    "a change went round the seam");
    tried.clear();
    second_crash_count = 0;
    explore(before, changes, 0);
    MESSAGE(changes.size(), " changes; ", tried.size(), " different piers recovered, of which ",
            second_crash_count, " had crashed again in recovery");
  }

  void explore(Disk disk, const std::vector<Entry>& changes, int depth) {
    const uint64_t most_sent = sent;
    for (const Entry& change : changes) {
      INFO("before change ", &change - changes.data(), " of ", changes.size(), " at depth ", depth);
      // The log writes long runs of zeros, whose crashes are much alike.
      const bool is_zeros =
          change.bytes.size() == 4096 && change.bytes.find_first_not_of('\0') == std::string::npos;
      if (!is_zeros) {
        recover(disk, change.released, most_sent, depth);  // As after SIGKILL.
        for (const Survivors survivors : {Survivors::none, Survivors::names, Survivors::contents}) {
          recover(disk.after_power_loss(survivors, random), change.released, most_sent, depth);
        }
      }
      for (uint64_t draw = 0; draw < draw_count; ++draw) {
        recover(disk.after_power_loss(Survivors::some, random), change.released, most_sent, depth);
      }
      disk.apply(change);
    }
  }

  void recover(Disk disk, uint64_t must_have, uint64_t may_have, int depth) {
    const std::string listing = disk.listing();
    const auto [known, is_new] = tried.try_emplace(std::hash<std::string>()(listing), 0);
    if (!is_new && known->second >= must_have) return;
    second_crash_count += depth;
    restore(disk, must_have, may_have);
    if (must_have == 0 && !fs::exists(pier)) return;
    const bool crashes_again = depth == 0 && random() % second_crash_odds == 0;
    try {
      open();
      verify();
      known->second = released;
      if (!load(1)) throw Error("the ship takes no more events");
      if (crashes_again || random() % 16 == 0) {
        close();
        command({"check"});
      } else {
        kill_king();
      }
    } catch (const Error& error) {
      king.reset();
      const fs::path kept = create_unique_directory(fs::temp_directory_path() / "fief-crashed-");
      disk.restore(kept);
      FAIL(std::string(error.what()), "\nThe pier as it was found is in ", kept.string(), ":\n",
           listing);
    }
    if (depth != 0) return;
    const std::vector<Entry> changes = take_changes();
    if (crashes_again) return explore(disk, changes, 1);
    if (disk.is_synced()) return;
    INFO("killed there, then recovered, then lost what the killed process had not synced");
    for (auto change = changes.begin(); change->released != released; ++change) disk.apply(*change);
    recover(disk.after_power_loss(Survivors::none, random), released, sent, 1);
  }

  [[nodiscard]] fs::path loom() const { return loom_path(snapshots() / "fief"); }

  void load_in_bursts(int count) {
    while (count-- > 0) REQUIRE(load(1 + random() % 6));
  }

  uint64_t draw_count = setting("FIEF_CRASH_DRAWS", 1);
  uint64_t second_crash_odds = setting("FIEF_CRASH_ODDS", 300);
  std::map<size_t, uint64_t> tried;  // For each pier, by its hash, the puts that it proved to hold.
  size_t second_crash_count = 0;
};

TEST_CASE_FIXTURE(PowerLoss, "a crash at any change in creation, boot or a commit loses nothing") {
  crash_throughout([this] {
    open({"--starter", "-c"});
    load_in_bursts(16);
    close();
    open();
    load_in_bursts(4);
    send(5);
    kill_king();
    open();
    verify();
    load_in_bursts(2);
    close();
  });
}

TEST_CASE_FIXTURE(PowerLoss,
                  "a crash at any change in a snapshot, compaction or trimming loses nothing") {
  open({"--starter", "-c"});
  load_in_bursts(4);
  close();
  crash_throughout([this] {
    open({"--log-budget", "8K"});
    const fs::path oldest = last_segment();
    // Until it begins to trim by itself.
    while (last_segment() == oldest) load_in_bursts(1);
    for (const char* task : {"meld", "cram", "chop"}) {
      send(3);
      command({task});
      REQUIRE(await(sent));
    }
    close();
    REQUIRE_FALSE(fs::exists(oldest));
  });
}

TEST_CASE_FIXTURE(
    PowerLoss, "a crash at any change in upkeep of a stopped pier, or a rebuild, loses nothing") {
  open({"--starter", "-c"});
  load_in_bursts(4);
  command({"chop"});
  load_in_bursts(2);
  kill_king();
  crash_throughout([this] {
    command({"pack"});
    command({"cram"});
    command({"queu", "-r", fs::directory_iterator(pier / ".urb/roc")->path().stem()});
    command({"play", "-f"});
    command({"chop", "--all"});
  });

  write_file_durably(loom(), read_file(loom()).substr(0, 5000));
  crash_throughout([this] {
    open();
    load_in_bursts(1);
    close();
  });
}

TEST_CASE_FIXTURE(PowerLoss, "a crash at any change while large files are replaced loses nothing") {
  open({"--starter", "-c"});
  REQUIRE(load(key_count));  // So that the filler is not taken for one of the keys.
  verify();
  const fs::path first = last_segment();
  const auto save = [this] { REQUIRE(Client(pier).ask("[0 %upkeep %save]") == "[0 %upkeep 0 0]"); };
  // These nearly fill a segment, and double the loom to a size that is compacted in the background.
  put("filler", "'" + std::string(1'950'000, 'F') + "'");
  command({"pack"});
  put("filler", "'" + std::string(2'210'000, 'G') + "'");
  second_crash_odds *= 4;
  crash_throughout([&] {
    save();
    while (last_segment() == first) REQUIRE(load(4));
    save();
    wait_until([this] { return file_size(loom()) < 3 << 20; });
    REQUIRE(load(1));
    kill_king();
  });
}

TEST_CASE_FIXTURE(PowerLoss, "a crash at any change in cloning leaves a whole clone, or none") {
  open({"--starter", "-c"});
  load_in_bursts(4);
  command({"chop"});
  load_in_bursts(2);
  close();
  const fs::path original = folder.path() / "original";
  fs::rename(pier, original);
  const uint64_t all = std::exchange(released, 0);
  on_release();
  crash_throughout([&] {
    command({"clone", original});
    released = all;
    on_release();
  });
}

struct DiskFailure : Intercepted {
  // Fails each change of a ship's life in turn, or one in so many. Then the power fails too.
  void fail_throughout(int code) {
    open({"--starter", "-c"});
    REQUIRE(load(10));
    command({"chop"});
    close();
    const Disk before(folder.path());
    const uint64_t stride = setting("FIEF_CRASH_STRIDE", 3);
    size_t count = 0;
    for (uint64_t index = random() % stride;; index += stride, ++count) {
      INFO("change ", index, " fails with ", std::string(std::strerror(code)));
      Disk disk = before;
      restore(disk, 10, 10);
      journal->fault = {code, index};
      live_through_fault();
      const bool has_struck = std::exchange(journal->fault, {}).has_struck;

      for (const Entry& change : take_changes()) disk.apply(change);
      disk = disk.after_power_loss(Survivors::none, random);
      restore(disk, released, sent);
      open();
      verify();
      close();
      if (!has_struck) break;
    }
    MESSAGE(count, " changes failed in turn");
    CHECK(count > 60 / stride);
  }

  void live_through_fault() {
    start();
    if (!connect()) come_back();
    for (const char* task : {"%save", "%meld", "%chop"}) {
      while (!load(1)) come_back();
      // It may fail, if it says so.
      if (Client(pier).ask(fmt::format("[0 %upkeep {}]", task)).empty()) come_back();
    }
    while (!load(1)) come_back();
    const Exit exit = stop();
    if (exit.status != 0) check_cause(exit);
  }

  void check_cause(const Exit& exit) {
    INFO(exit.errors);
    REQUIRE(journal->fault.has_struck);
    REQUIRE(exit.status == 1);
    const bool names_cause =
        exit.errors.find(std::strerror(journal->fault.code)) != std::string::npos ||
        exit.errors.find("full") != std::string::npos;
    REQUIRE(names_cause);
  }

  // A live ship outlasts a full disk. Any other fault may stop it.
  void come_back() {
    const bool is_full = journal->fault.code == ENOSPC;
    if (const std::string reply = std::exchange(refusal, {}); !reply.empty()) {
      REQUIRE_MESSAGE((is_full && reply.find("%disk-full") != std::string::npos), reply);
    } else {
      const bool was_live = client && is_full && acknowledged > 10;
      const Exit exit = king->finish();
      REQUIRE_MESSAGE(!was_live, exit.errors);
      check_cause(exit);
    }
    journal->fault.code = 0;
    if (king->id() == 0) open();
    verify();
  }
};

TEST_CASE_FIXTURE(DiskFailure,
                  "a disk that fills at any change loses nothing, and the ship goes on") {
  fail_throughout(ENOSPC);
}

TEST_CASE_FIXTURE(DiskFailure, "an I/O error at any change loses nothing") { fail_throughout(EIO); }

}  // namespace
}  // namespace fief::test
