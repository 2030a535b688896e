// The boot sequence: a pill's cache, props, and the kelvins that the king declares.
#include <algorithm>

#include "common/pill.hpp"
#include "king/history.hpp"
#include "tests/kernels/support.hpp"

namespace fief::test {
namespace {

std::vector<std::string> logged_events(const fs::path& pier) {
  const History history(pier / ".fief/log");
  History::Reader reader(history, 1);
  Heap heap;
  std::vector<std::string> events;
  while (events.size() < history.last_event()) {
    const Noun event = slot(cue(heap, reader.next().writ), 7).value();
    events.push_back(event.is_cell() && event.head().is_big() ? untyped_text(event.tail()) : "");
  }
  return events;
}

TEST_CASE_FIXTURE(PierFixture, "a %cash pill's cache is used at the boot and in every replay") {
  Heap heap;
  Pill pill = Pill::read(heap, read_file(source_path("pills/starter.pill")), "starter");
  const Noun body = parse_noun(heap, "[11 [%slog 1 0 'building anew'] 4 0 1]");
  const Noun memo = heap.tuple(7, heap.tuple(1, 5), 11, parse_noun(heap, "[%memo 1 /boot]"), body);
  pill.boot[0] = heap.tuple(8, memo, 7, heap.tuple(0, 3), pill.boot[0]);
  const fs::path file = write_text(folder.path() / "pill", jam(pill.to_noun(heap)));
  const Words create{"-F", "zod", "-B", file, "-c", pier, "-t", "-x"};
  CHECK(contains(king_says(create), "building anew"));

  fs::remove_all(pier);
  pill.cache = heap.tuple("junk", heap.tuple(heap.tuple(5, body), 6), 0);
  write_text(file, jam(pill.to_noun(heap)));
  CHECK_FALSE(contains(king_says(create), "building anew"));
  fs::remove_all(snapshots());
  CHECK_FALSE(contains(king_says({"-t", "-x", pier}), "building anew"));

  // To another serf the cache is a hint that means nothing, and the mugs are the same.
  const auto vere = cached_input("vere-3.5");
  if (vere) CHECK(contains(king_says({"-t", "-x", "--serf-bin", *vere, pier}), "building anew"));
}

TEST_CASE_FIXTURE(PierFixture, "props go before and after the ship's own boot events") {
  const auto prop = [&](std::string_view tier, std::string_view key) {
    return write_jam(folder.path() / key,
                     fmt::format("[%prop %test %{} [[%$ /store] %put %{} 1] ~]", tier, key));
  };
  create({"--prop-file", prop("hind", "last"), "--prop-file", prop("fore", "first")});
  CHECK(get("first") == "1");
  CHECK(get("last") == "1");
  std::string order;
  for (const std::string& event : logged_events(pier)) {
    for (const char* tag : {"%whom", "%first", "%boot", "%last"})
      order += contains(event, tag) ? tag : "";
  }
  CHECK(order == "%whom%first%boot%last");

  const fs::path other = folder.path() / "other";
  check_failure(run_king({"--starter", "-c", other, "--prop-file", prop("mid", "bad")}),
                "is not a prop");
  check_failure(run_king({"--starter", "-c", other, "--prop-name", "../x"}), "not a prop's name");
  check_failure(run_king({"--starter", "-c", other, "-A", folder.path()}), "no %base desk");
  CHECK_FALSE(fs::exists(other));
}

size_t count_declarations(const fs::path& pier, std::string_view kelvins) {
  return std::ranges::count_if(logged_events(pier),
                               [&](const std::string& event) { return contains(event, kelvins); });
}

TEST_CASE_FIXTURE(PierFixture, "the king declares the newest kelvins that its serf can run") {
  constexpr std::string_view newest = "[%zuse 408] [%lull 320] [%arvo 234] [%hoon 135] [%nock 4]";
  king_says({"--starter", "-c", pier, "-t", "-x"});
  CHECK(count_declarations(pier, newest) == 2);

  const auto vere = cached_input("vere-3.5");
  if (!vere) return;
  fs::remove_all(pier);
  king_says({"--starter", "-c", pier, "-t", "-x", "--serf-bin", *vere});
  CHECK(count_declarations(pier, "[%zuse 410] [%lull 322] [%arvo 236] [%hoon 137]") == 2);
  CHECK(count_declarations(pier, newest) == 0);
  king_says({"-t", "-x", pier});
  CHECK(count_declarations(pier, newest) == 1);
}

TEST_CASE_FIXTURE(PierFixture, "a pill that is too new for the serf is refused at once") {
  const auto vere = cached_input("vere-3.5");
  const auto pill = cached_input("brass-409.pill");
  if (!vere || !pill) return;
  check_failure(run_king({"-F", "zod", "-B", *pill, "-c", pier, "--serf-bin", *vere}),
                "needs zuse 409");
  CHECK_FALSE(fs::exists(pier));
}

}  // namespace
}  // namespace fief::test
