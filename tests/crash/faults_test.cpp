// Damaged files, a full disk, and clients and serfs that misbehave.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <set>

#include "common/equal.hpp"
#include "common/jam.hpp"
#include "common/shares.hpp"
#include "king/socket_file.hpp"
#include "tests/common/extreme_nouns.hpp"
#include "tests/crash/disk.hpp"
#include "tests/crash/store.hpp"
#include "tests/serf/fixture.hpp"

namespace fief::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

// Flipped bytes and truncations, at both ends of what is used, in a binary file's version, and at
// random.
Words damaged_copies(const std::string& bytes, std::mt19937_64& random) {
  const size_t used = bytes.find_last_not_of('\0') + 1;
  std::set<size_t> places{0, 9, used - 1};
  for (uint64_t draw = 0; draw < setting("FIEF_CRASH_DRAWS", 2); ++draw) {
    places.insert({random() % used, random() % std::min<size_t>(used, 96)});
  }
  Words copies;
  for (const size_t at : places) {
    copies.push_back(bytes.substr(0, at));
    copies.emplace_back(bytes)[at] ^= static_cast<char>(1 << random() % 8);
  }
  return copies;
}

struct Damage : Store {
  // True if the ship starts, in which case it is whole. Otherwise the king must name the file.
  bool survives(const fs::path& path) {
    start();
    if (!connect()) {
      const Exit exit = king->finish();
      // Of a file that was cut between two batches, it can only name the folder.
      check_failure(
          exit, contains(exit.errors, "lost events") ? path.parent_path().string() : path.string());
      CHECK(contains(exit.errors, "event"));
      return false;
    }
    verify();
    king.reset();
    return true;
  }
};

TEST_CASE_FIXTURE(Damage, "a flipped byte or a truncation in any file never gives a wrong state") {
  open({"--starter", "-c"});
  for (const char* task : {"chop", "chop", "pack"}) {
    REQUIRE(load(6));
    command({task});
  }
  REQUIRE(load(6));
  close();
  crash::Disk sound(folder.path());
  Words names;
  for (const fs::path& path : fs::recursive_directory_iterator(pier / ".fief")) {
    if (is_regular_file(path) && path.parent_path() != pier / ".fief") names.push_back(path);
  }
  REQUIRE(names.size() == 7);  // Two each of segments, bases and rocks, and the loom.

  std::mt19937_64 random(setting("FIEF_CRASH_SEED", 1));
  for (const fs::path path : names) {
    sound.restore(folder.path());
    const bool is_last_segment = path == last_segment();
    const std::string bytes = read_file(path);
    for (const std::string& copy : damaged_copies(bytes, random)) {
      INFO(path.string(), " has ", copy.size(), " of ", bytes.size(),
           " bytes, and differs from byte ", std::ranges::mismatch(copy, bytes).in1 - copy.begin());
      const auto spoil = [&] {
        sound.restore(folder.path());
        File(path, O_WRONLY | O_TRUNC).write(copy);
      };
      spoil();
      // A last segment that is cut between two batches can look whole.
      if (!is_last_segment || copy.size() == bytes.size()) {
        CHECK(run_king({"check", pier}).status == 1);
      }
      CHECK((survives(path) || is_last_segment));
      // Without the snapshot, the other files are needed. Nothing then vouches for the log's end.
      if (is_last_segment || path.filename() == "loom") continue;
      spoil();
      remove_tree(snapshots());
      CHECK(survives(path));
    }
  }
}

TEST_CASE_FIXTURE(Store, "a damaged identity file stops the ship, or does no harm") {
  open({"--starter", "-c"});
  REQUIRE(load(3));
  close();
  const fs::path path = pier / ".fief/pier";
  std::mt19937_64 random(1);
  for (const std::string& copy : damaged_copies(read_file(path), random)) {
    CAPTURE(copy);
    write_file_durably(path, copy);
    start();
    if (connect()) {
      verify();
      CHECK(client->ask("[0 %peel /who]") == "[0 0 0]");
      close();
    } else {
      check_failure(king->finish(), pier.string());
    }
  }
}

// A small file system, which only this process and its children see.
struct SmallDisk : Store {
  ~SmallDisk() { umount2(folder.path().c_str(), MNT_DETACH); }

  bool mount_it() {
    return unshare(CLONE_NEWNS) == 0 &&
           mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
           mount("tmpfs", folder.path().c_str(), "tmpfs", 0, "size=16m") == 0;
  }
  // The ship may be taking room too.
  void fill() {
    const File file(ballast, O_WRONLY | O_CREAT);
    CHECK_THROWS_AS(file.write(std::string(16 << 20, 'b')), FileError);
  }

  fs::path ballast = folder.path() / "ballast";
};

TEST_CASE_FIXTURE(SmallDisk,
                  "on a full disk events are refused with the cause, until there is room") {
  if (!mount_it()) return report_skip("the right to mount");
  open({"--starter", "-c"});
  REQUIRE(load(20));
  fill();
  while (load(1)) REQUIRE(sent < 10'000);
  CHECK(contains(refusal, "%disk-full"));
  sent = acknowledged;
  verify();

  remove_tree(ballast);
  REQUIRE(load(50));
  verify();
  fill();
  const Exit exit = stop();
  INFO(exit.errors);
  CHECK(exit.status == 1);
  CHECK(exit.errors.find("nearly full") < exit.errors.find("events are refused until"));

  remove_tree(ballast);
  open();
  verify();
  close();
  command({"check"});
}

TEST_CASE_FIXTURE(Store, "a snapshot that does not fit is reported, and costs no replay") {
  open({"--starter", "-c"});
  put("filler", "'" + std::string(1'000'000, 'F') + "'");
  const pid_t serf = serf_id();
  const auto allow = [&](rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    REQUIRE(prlimit(serf, RLIMIT_FSIZE, &limit, nullptr) == 0);
  };
  const auto refuses = [&](const char* task) {
    return contains(client->ask(fmt::format("[0 %upkeep {}]", task)), "File too large");
  };
  allow(500'000);
  for (const char* task : {"%save", "%cram", "%chop", "%save"}) CHECK(refuses(task));
  allow(RLIM_INFINITY);
  CHECK(client->ask("[0 %upkeep %save]") == "[0 %upkeep 0 0]");
  allow(500'000);
  CHECK(refuses("%meld"));
  allow(RLIM_INFINITY);
  put("more", "1");
  CHECK(serf_id() == serf);
  close();
  command({"check", "--replay"});
}

struct Clients : Store {
  [[nodiscard]] ptrdiff_t descriptor_count() const {
    return std::distance(fs::directory_iterator(fmt::format("/proc/{}/fd", king->id())), {});
  }
  [[nodiscard]] uint64_t private_kilobytes() const {
    const std::string status = read_file(fmt::format("/proc/{}/status", king->id()));
    return std::stoull(status.substr(status.find("RssAnon:") + 8));
  }
  // Each sends its bytes and goes away without reading.
  void connect_many(size_t count, const Words& streams) {
    for (size_t each = 0; each < count; ++each) {
      connect_to_control_socket(pier).write(streams[each % streams.size()]);
      if (each % 100 == 0) REQUIRE(client->ask("[0 %peel /who]") == "[0 0 0]");
    }
  }
};

TEST_CASE_FIXTURE(Clients, "ten thousand bad clients cost no memory and no descriptors") {
  open({"--starter", "-c"});
  REQUIRE(load(10));
  verify();
  const std::string peek = client->frame("[0 %peek 0 /store/k5]");
  const Words streams{"",
                      "GET / HTTP/1.1\r\n\r\n",
                      "\0\xff\xff\xff\xff and a little of it"s,
                      "\0\0\0\0\x08 128 MiB would be allowed"s,
                      "\0\x01\0\0\0\xff"s,
                      client->frame("[0 %ovum %$ 5 %put 1 2]"),
                      peek.substr(0, 9),
                      peek + peek + peek};
  const ptrdiff_t descriptors = descriptor_count();
  const auto settle = [&] { wait_until([&] { return descriptor_count() <= descriptors; }); };
  connect_many(1000, streams);
  settle();
  const uint64_t kilobytes = private_kilobytes();
  connect_many(10'000, streams);
  settle();
  // The allocator may keep the buffers of the hundred that are open at once.
  CHECK(private_kilobytes() < kilobytes + 2000);
  REQUIRE(load(10));
  verify();
}

TEST_CASE_FIXTURE(Clients,
                  "clients that stall hold up no one, and one that half-closes gets its replies") {
  open({"--starter", "-c"});
  put("large", "'" + std::string(100'000, 'L') + "'");
  const uint64_t kilobytes = private_kilobytes();
  std::vector<File> stalled;
  for (int count = 0; count < 100; ++count) {
    stalled.emplace_back(connect_to_control_socket(pier)).write("\0\0\0\0\x08 and no more"s);
  }
  // It asks for 200 MB, and reads none.
  std::string peeks;
  for (int count = 0; count < 2000; ++count) peeks += client->frame("[0 %peek 0 /store/large]");
  stalled.emplace_back(connect_to_control_socket(pier)).write(peeks);
  REQUIRE(load(20));

  send(50);
  shutdown(client->socket().descriptor(), SHUT_WR);
  CHECK(await(sent));
  verify();
  CHECK(private_kilobytes() < kilobytes + 100'000);
  stalled.clear();
  close();
}

TEST_CASE_FIXTURE(Store,
                  "a serf that sends junk, stalls or gives a wrong mug leaves the log as it was") {
  open({"--starter", "-c"});
  REQUIRE(load(5));
  close();
  const std::string log = crash::Disk(pier / ".fief/log").listing();
  const std::array<const char*, 3> cases[]{
      {"ripe", "text", "protocol"},       {"ripe", "shape", "protocol"},
      {"play", "jam", "protocol"},        {"play", "tag", "protocol"},
      {"work", "text", "protocol"},       {"work", "shape", "protocol"},
      {"work", "event", "serf"},          {"play", "stall", "stalled"},
      {"play", "mug", "differs at event"}};
  for (const auto& each : cases) {
    const auto [plea, way, cause] = each;
    const Words settings{"FIEF_REAL_SERF=" + serf_program().string(), "FIEF_BAD_PLEA="s + plea,
                         "FIEF_BAD_WAY="s + way};
    INFO(settings[1], " ", settings[2]);
    check_failure(
        run({king_program(), {"--serf-bin", build_path("tests/crash/bad_serf"), pier}, settings}),
        cause);
    CHECK(crash::Disk(pier / ".fief/log").listing() == log);
  }
  open();
  verify();
}

struct Extremes : Store {
  Noun ask(Noun request) {
    const File socket = connect_to_control_socket(pier);
    std::string frame;
    append_frame(frame, heap.cell(Noun(), request));
    socket.write(frame);
    FrameReader replies;
    return cue(heap, replies.wait_for_next(socket).value()).tail();
  }
  Noun event(Noun card) { return ask(heap.tuple("ovum", 0, heap.tuple("store", 0), card)); }

  // The value goes through the log alone, and then through a snapshot.
  Exit store_and_print(Noun value) {
    open({"--starter", "-c"});
    REQUIRE(untyped_text(event(heap.tuple("put", "key", value))) == "[%news %done]");
    close(SIGKILL);
    open();
    close();
    open();
    CHECK(
        equal(ask(heap.tuple("peek", 0, "store", "key", 0)), heap.tuple("peek", 0, "noun", value)));
    return run_king({"send", pier, "[%peek 0 /store/key]"});
  }

  Heap heap;
};

TEST_CASE_FIXTURE(Extremes, "a list nested ten million deep is stored, saved and printed") {
  if (max_message_cells() < extreme_depth + 100) return report_skip("5 GiB of memory");
  const Exit exit = store_and_print(nested_list(heap));
  CHECK(exit.status == 0);
  CHECK(std::ranges::count(exit.output, '[') == extreme_depth);
}

TEST_CASE_FIXTURE(Extremes,
                  "a small jam with a vast tree is stored, saved and crammed, but not printed") {
  const Noun vast = doubled(heap);
  check_failure(store_and_print(vast), "over 1 GiB");
  CHECK(event(vast).head().is("bail"_tas));
  CHECK(untyped_text(ask(heap.tuple("peek", vast))) == "[%peek 0]");
  for (const char* tag : {"ovum", "fyrd", "peel", "urth", "quiz", "upkeep"})
    ask(heap.tuple(tag, vast));
  ask(heap.tuple("peel", "mass", 0));
  for (const char* task : {"meld", "chop"}) command({task});
  close();
  command({"check", "--replay"});
}

}  // namespace
}  // namespace fief::test
