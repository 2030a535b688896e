// Nothing that was acknowledged is lost, whatever happens to the king, the serf or the disk.
#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>
#include <random>
#include <thread>

#include "common/error.hpp"
#include "common/jam.hpp"
#include "king/event_log.hpp"
#include "tests/king/fixture.hpp"
#include "tests/serf/fixture.hpp"

namespace fief::test {
namespace {

namespace fs = std::filesystem;

// The log in a folder, with an event for each of `texts` after a boot sequence of one.
void write_log(const fs::path& directory, const Words& texts) {
  Batch batch;
  batch.add(0, "boot");
  EventLog::create(directory, batch);
  EventLog log(directory);
  batch.clear();
  for (const std::string& text : texts) {
    batch.add(log.last_event() + 1, text);
    log.append(batch);
  }
}

void flip_bit(const fs::path& path, size_t offset) {
  const File file(path, O_RDWR);
  file.write_at(offset, std::string(1, static_cast<char>(file.read_at(offset, 1)[0] ^ 1)));
}

size_t used_bytes(const fs::path& segment) { return read_file(segment).find_last_not_of('\0') + 1; }

TEST_CASE("the log reads back from any event, across segments") {
  const TempDir folder;
  std::mt19937 random(1);
  Words texts;
  for (int i = 0; i < 60; ++i) texts.emplace_back(1 + random() % 400'000, 'a' + i % 26);
  write_log(folder.path(), texts);
  const EventLog log(folder.path());
  REQUIRE(log.last_event() == 61);
  for (uint64_t first = 2; first <= 61; first += 11) {
    EventLog::Reader reader(log, first);
    for (uint64_t event = first; event <= 61; ++event) {
      const Record record = reader.next();
      REQUIRE((record.event == event && record.mug == event && record.writ == texts[event - 2]));
    }
  }

  fs::remove(segment_path(folder.path(), 2));
  const EventLog gapped(folder.path());
  EventLog::Reader reader(gapped, 1);
  CHECK(reader.next().writ == "boot");
  CHECK_THROWS_WITH(reader.next(), doctest::Contains("incomplete at event 2"));
}

TEST_CASE("a bad byte is a torn write in the last batch, and damage anywhere before it") {
  const TempDir folder;
  write_log(folder.path(), {"8 bytes.", "8 bytes!", "the last"});
  const fs::path segment = segment_path(folder.path(), 2);
  const size_t end = used_bytes(segment);
  const size_t last_batch = end - 48;
  for (size_t offset = 0; offset < end; ++offset) {
    flip_bit(segment, offset);
    if (offset < last_batch) {
      REQUIRE_THROWS_AS(EventLog{folder.path()}, Error);
    } else {
      REQUIRE(EventLog(folder.path()).last_event() == 3);
    }
    flip_bit(segment, offset);
  }
}

struct Load : PierFixture {
  // Keeps many puts in flight. Calls `midway` once, and ends when all are done or the king is gone.
  void run(int count, const std::function<void()>& midway) {
    const int first = acknowledged;
    for (int sent = first; acknowledged < first + count; ++acknowledged) {
      std::string frames;
      for (; sent < std::min(first + count, acknowledged + 100); ++sent) {
        frames += client->frame(fmt::format("[{0} %ovum %$ /store %put 'k{0}' {0}]", sent));
      }
      std::ignore = write(client->socket().descriptor(), frames.data(), frames.size());
      const std::string reply = client->receive();
      if (reply.empty()) return;
      REQUIRE(reply == fmt::format("[{} %news %done]", acknowledged));
      if (acknowledged == first + count / 3) midway();
    }
  }

  void check_all() {
    for (int i = 0; i < acknowledged; ++i) REQUIRE(get(fmt::format("k{}", i)) == std::to_string(i));
  }

  int acknowledged = 0;
};

TEST_CASE_FIXTURE(Load, "kill -9 of the king under load loses no acknowledged event") {
  const Words frequent_snapshots{"--snap-time", "0.0003"};
  create(frequent_snapshots);
  for (int round = 0; round < 5; ++round) {
    run(900 + 131 * round, [this] { kill(king->id(), SIGKILL); });
    restart(frequent_snapshots);
  }
  CHECK(acknowledged > 1500);
  check_all();
}

TEST_CASE_FIXTURE(PierFixture, "a start waits for a king that is still dying to drop its lock") {
  create();
  stop();
  File lock(pier / ".fief/lock", O_RDONLY);
  REQUIRE(lock.try_lock({}));
  king.emplace(Command{king_program(), {"-x", pier}});
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  lock = {};
  CHECK(king->finish().status == 0);
}

TEST_CASE_FIXTURE(Load, "kill -9 of the serf under load is not noticed by clients") {
  create();
  for (int round = 0; round < 3; ++round) run(900, [this] { kill(serf_id(), SIGKILL); });
  CHECK(acknowledged == 2700);
  check_all();
  CHECK(contains(stop().errors, "starting another"));
  fs::remove_all(snapshots());
  restart();
  check_all();
}

TEST_CASE_FIXTURE(Load, "when the disk refuses a write, the ship stops and acknowledges no more") {
  create();
  const rlimit limit{fs::file_size(last_segment()) + 5000, RLIM_INFINITY};
  REQUIRE(prlimit(king->id(), RLIMIT_FSIZE, &limit, nullptr) == 0);
  run(20'000, [] {});
  CHECK(acknowledged < 20'000);
  check_failure(king->finish(), "File too large");
  restart();
  check_all();
}

TEST_CASE_FIXTURE(PierFixture, "a restart keeps the state, from the snapshot or without it") {
  create();
  put("a", "[1 2]");
  put("large", "'" + std::string(5 << 20, 'X') + "'");
  put("b", "3");
  CHECK(stop().status == 0);
  CHECK(!fs::exists(pier / ".urb/conn.sock"));

  bool is_damaged = false;
  SUBCASE("intact") {}
  SUBCASE("deleted") { fs::remove_all(snapshots()); }
  SUBCASE("damaged") {
    is_damaged = true;
    for (const auto& entry : fs::recursive_directory_iterator(snapshots())) {
      if (!entry.is_regular_file()) continue;
      File(entry.path(), O_WRONLY).write(std::string(entry.file_size(), 'x'));
    }
  }
  restart();
  CHECK(get("a") == "1 2");
  CHECK(get("large").size() == (5 << 20) + 2);
  CHECK(get("b") == "3");
  CHECK(contains(stop().errors, "replaying the whole log") == is_damaged);
}

TEST_CASE_FIXTURE(PierFixture, "a snapshot of another history is not used") {
  create();
  put("a", "1");
  stop();
  fs::rename(snapshots(), folder.path() / "other");
  fs::remove_all(pier);
  create();
  put("a", "2");
  stop();
  fs::remove_all(snapshots());
  fs::rename(folder.path() / "other", snapshots());
  restart();
  CHECK(get("a") == "2");
  CHECK(contains(stop().errors, "does not match the log"));
}

TEST_CASE_FIXTURE(PierFixture, "a torn write is set aside, and the ship goes on") {
  create();
  put("a", "1");
  put("b", "2");
  stop(SIGKILL);
  fs::resize_file(last_segment(), used_bytes(last_segment()) - 3);
  restart();
  CHECK(get("a") == "1");
  CHECK(get("b") == "none");
  put("c", "3");
  const std::string errors = stop(SIGKILL).errors;
  const size_t path = errors.find(pier / ".fief/log");
  REQUIRE(path != std::string::npos);
  CHECK(fs::file_size(errors.substr(path, errors.find('\n', path) - path)) > 0);
  restart();
  CHECK(get("c") == "3");
}

TEST_CASE_FIXTURE(PierFixture, "a log that has lost events stops the ship, and is left as it is") {
  create();
  put("a", "1");
  const size_t end = used_bytes(last_segment());
  stop();
  std::string cause;
  SUBCASE("a clean shutdown passes the bad batch") {
    flip_bit(last_segment(), end - 1);
    fs::remove_all(snapshots());
    cause = "damaged";
  }
  SUBCASE("the snapshot passes it") {
    fs::resize_file(last_segment(), end - 1);
    cause = "has lost events";
  }
  const std::string before = read_file(last_segment());
  check_failure(run_briefly(), cause);
  CHECK((read_file(last_segment()) == before));
}

TEST_CASE_FIXTURE(PierFixture, "a replay that differs stops the ship, and names the event") {
  create();
  stop();
  EventLog log(pier / ".fief/log");
  Heap heap;
  Batch batch;
  const uint64_t bad_event = log.last_event() + 1;
  std::string_view card = "[%put 1 2]";
  SUBCASE("another mug") {}
  SUBCASE("a crash") { card = "[%nonsense 0]"; }
  const std::string writ = jam(parse_noun(heap, fmt::format("[%work 0 1 [0 /store] {}]", card)));
  batch.add(1234, writ);
  batch.add(1234, writ);
  log.append(batch);
  check_failure(run_briefly(), fmt::format("event {}", bad_event));
}

TEST_CASE_FIXTURE(PierFixture, "a serf that will not start does not cost the snapshot") {
  const fs::path serf = folder.path() / "serf";
  fs::copy_file(serf_program(), serf);
  create({"--serf-bin", serf});
  stop();
  const fs::path directory = fs::directory_iterator(snapshots())->path();
  fs::remove(serf);
  fs::copy_file("/bin/false", serf);
  check_failure(run_briefly({"--serf-bin", serf}), "did not start");
  CHECK(!fs::is_empty(directory));
}

}  // namespace
}  // namespace fief::test
