#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <random>

#include "common/equal.hpp"
#include "common/jam.hpp"
#include "common/noun_text.hpp"
#include "king/tools/abridge.hpp"
#include "tests/tools/commands.hpp"

namespace fief::test {
namespace {

Noun vast_noun(Heap& heap) {
  Noun noun = Noun::direct(7);
  for (int level = 0; level < 200; ++level) noun = heap.cell(noun, noun);
  return noun;
}

TEST_CASE("an abridged noun shows its terms, text and paths") {
  Heap heap;
  for (const char* text : {"[%put %greeting 'Hello, w\xc3\xb6rld\\0a' 1.000.000]",
                           "[\"a \\{tape}\" /sys/vane/clay/hoon 0]", "[[%born 0] 1 2 0]"}) {
    CHECK(abridge(parse_noun(heap, text), 200).text == text);
  }
  CHECK(abridge(heap.cord("\x1b[2J"), 200).text == "1.244.814.107");
  CHECK(abridge(heap.tuple(std::string(5000, '\xff'), 1), 200).text == "[<5.000 bytes> 1]");
  CHECK(abridge(heap.tuple("Some long text here", 1), 10).text == "['Some long...");
}

TEST_CASE("an abridged noun is short, and reads back if it is whole") {
  Heap heap;
  std::mt19937_64 random(7);
  std::vector<Noun> nouns{Noun(), vast_noun(heap)};
  const std::string letters = "abz-09._~ '\"\\{\n\r\x01\x7f\xc3\xa9\xe2\x80\xae";
  int whole_count = 0;
  for (int turn = 0; turn < 5000; ++turn) {
    std::string bytes(random() % 12, '\0');
    const size_t variety = 1 + random() % letters.size();
    for (char& byte : bytes) byte = letters[random() % variety];
    std::vector<Noun> tape;
    for (const char byte : bytes) tape.push_back(Noun::direct(static_cast<uint8_t>(byte)));
    const auto earlier = [&] { return nouns[random() % nouns.size()]; };
    const Noun choices[] = {heap.cord(bytes), heap.list(tape), heap.atom(random()),
                            heap.cell(earlier(), earlier()),
                            heap.tuple(earlier(), heap.cord(bytes), 0)};
    const Noun noun = nouns.emplace_back(choices[random() % std::size(choices)]);
    const size_t width = random() % 300;
    const Abridged shown = abridge(noun, width);
    INFO(shown.text);
    REQUIRE(shown.text.size() <= 3 * width + 40);
    REQUIRE(std::ranges::none_of(shown.text, [](uint8_t byte) { return byte < ' '; }));
    if (shown.is_whole) REQUIRE(equal(parse_noun(heap, shown.text), noun));
    whole_count += shown.is_whole ? 1 : 0;
  }
  CHECK(whole_count > 2500);
}

TEST_CASE_FIXTURE(PierFixture, "the log of a running pier is shown by range and filter") {
  create();
  put("one", "1");
  put("two", "[2 'Two words']");
  REQUIRE(client->ask("[0 %ovum %$ /store %del %one]") == "[0 %news %done]");
  const auto log = [&](Words flags) {
    flags.insert(flags.begin(), {"log", pier});
    return lines_of(king_output(flags));
  };

  const Words all = log({});
  const std::string last = std::to_string(all.size());
  CHECK(all.front().starts_with("1  boot  "));
  CHECK(all.back().starts_with(last + "  20"));
  CHECK(all.back().ends_with("Z  /$/store  %del %one"));
  CHECK(log({"-n", "2"}) == Words(all.end() - 2, all.end()));
  CHECK(log({"--from", "2", "--to", "3"}) == Words{all[1], all[2]});
  CHECK(log({"--to", "3", "-n", "1"}) == Words{all[2]});
  CHECK(log({"--wire", "/$/store/"}).size() == 3);
  CHECK(log({"--wire", "/$/sto"}).empty());
  CHECK(log({"--card", "%put", "--card", "del"}).size() == 3);
  CHECK(log({"--until", "2001-01-01"}).empty());
  CHECK(log({"--since", "~2001.1.1", "--card", "del"}) == Words{all.back()});

  const auto event = nlohmann::json::parse(log({"--card", "put", "-n", "1", "--json"}).at(0));
  CHECK(event["event"] == all.size() - 1);
  CHECK(event["wire"] == "/$/store");
  CHECK(event["data"] == "[%two 2 'Two words']");
  CHECK(event["whole"] == true);
  CHECK(log({"--since", event["time"], "--card", "del"}).size() == 1);

  check_failure(run_king({"log", pier, "--from", "1.000"}), "the log ends at event " + last);
  check_failure(run_king({"log", pier, "--since", "2026-02-30"}), "cannot read the time");
  check_failure(run_king({"log", pier, "--since", "2026-02-03T10:00+02:00"}), "in UTC");
}

TEST_CASE_FIXTURE(PierFixture, "following the log shows each new event once, however vast") {
  create();
  put("before", "1");  // Start-up events come before this one.
  const size_t count = lines_of(king_output({"log", pier})).size();
  Process follower({king_program(),
                    {"log", pier, "-f", "-n", "1", "--json", "--to", std::to_string(count + 2)}});
  std::string text(1, '\0');
  REQUIRE(follower.socket().read_some(text) == 1);

  Heap heap;
  std::string frame;
  append_frame(frame,
               heap.tuple(0, "ovum", 0, heap.tuple("store", 0), "put", "x", vast_noun(heap)));
  client->socket().write(frame);
  REQUIRE(client->receive() == "[0 %news %done]");
  put("after", "1");

  const Words lines = lines_of(text + follower.finish().output);
  REQUIRE(lines.size() == 3);
  CHECK(lines[1].size() < 500);
  CHECK(nlohmann::json::parse(lines[1])["whole"] == false);
  CHECK(nlohmann::json::parse(lines[2])["data"] == "[%after 1]");
}

}  // namespace
}  // namespace fief::test
