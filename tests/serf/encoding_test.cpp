// Jam, noun text and newt frames.
#include <doctest/doctest.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <random>

#include "common/equal.hpp"
#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/mug.hpp"
#include "common/newt.hpp"
#include "common/noun_text.hpp"
#include "tests/support.hpp"

namespace fief {
namespace {

std::string from_hex(const std::string& hex) {
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
  }
  return bytes;
}

TEST_CASE("jam and cue agree with the vectors") {
  Heap heap;
  std::ifstream file(test::source_path("tests/vectors/jam.jsonl"));
  size_t count = 0;
  for (std::string line; std::getline(file, line); ++count) {
    const auto vector = nlohmann::json::parse(line);
    INFO(vector["name"].get<std::string>());
    const std::string bytes = from_hex(vector["jam"]);
    if (vector.value("reject", false) || vector.value("overrun", false)) {
      CHECK_THROWS_AS(cue(heap, bytes), Error);
      continue;
    }
    const Noun noun = parse_noun(heap, vector["noun"].get<std::string>());
    CHECK(equal(parse_noun(heap, decimal_text(noun)), noun));
    CHECK((jam(noun) == bytes) == vector.value("canonical", true));
    const Noun decoded = cue(heap, bytes);
    CHECK(mug(decoded) == vector["mug"].get<uint32_t>());
    CHECK(equal(decoded, noun));
  }
  CHECK(count > 100);
}

TEST_CASE("a jam depends on the value, not on how it is shared") {
  Heap heap;
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Noun> pool;
    for (int i = 0; i < 6; ++i) {
      const uint64_t limbs[] = {random() >> random() % 64, random() % 4 == 0 ? random() : 0};
      pool.push_back(heap.atom(limbs));
    }
    for (int i = 0; i < 40; ++i) {
      pool.push_back(heap.cell(pool[random() % pool.size()], pool[random() % pool.size()]));
    }
    const Noun shared = heap.list(pool);
    const std::string bytes = jam(shared);
    CHECK(jam(parse_noun(heap, decimal_text(shared))) == bytes);
    CHECK(equal(cue(heap, bytes), shared));
  }
}

TEST_CASE("long, deep and vastly shared nouns go through jam") {
  Heap heap;
  Noun zeros;
  Noun nested;
  Noun doubled;
  for (int i = 0; i < 500'000; ++i) {
    zeros = heap.cell({}, zeros);
    nested = heap.cell(nested, {});
    doubled = heap.cell(doubled, doubled);
  }
  for (const Noun noun : {zeros, nested, doubled}) CHECK(mug(cue(heap, jam(noun))) == mug(noun));
  CHECK(equal(parse_noun(heap, decimal_text(nested)), nested));
}

TEST_CASE("literals are read as Hoon reads them") {
  Heap heap;
  const auto read = [&](std::string_view text) { return untyped_text(parse_noun(heap, text)); };
  CHECK(read("\xef\xbb\xbf [ 1.000\r\n\t[0x1.ffff 0x10]  %.n ]\r\n") == "[1000 [0x1ffff 16] 1]");
  CHECK(read("[%ovum %$ /store/~zod %1 ~ & ~marzod]") == "[%ovum 0 [%store '~zod' 0] 1 0 0 256]");
  CHECK(read("[/ //arvo ~[1 [2 3]] \"ab\"]") == "[0 [0 %arvo 0] [1 [2 3] 0] 97 98 0]");
  CHECK(read(R"('it\'s \\ \41')") == R"('it's \ A')");
  CHECK(read("[%ok %ab1 %a1b]") == "[27503 'ab1' %a1b]");
  CHECK(read("18.446.744.073.709.551.616") == "0x10000000000000000");

  CHECK_THROWS_WITH(read(""), "line 1, column 1: expected a noun, but the text ends");
  CHECK_THROWS_WITH(read("[1\n [2 3"), "line 2, column 2: this bracket is never closed");
  CHECK_THROWS_WITH(read("[1 2x]"), "line 1, column 5: unexpected 'x'");
  CHECK_THROWS_WITH(read("[1 2]]"), "line 1, column 6: more text follows the noun");
  CHECK_THROWS_WITH(read("1.5"),
                    "line 1, column 1: the dots in this number must be 3 digits apart");
  CHECK_THROWS_WITH(read("[~zid 1]"), "line 1, column 2: not the name of a ship");
  CHECK_THROWS_WITH(read("[]"), "line 1, column 1: there is nothing in these brackets");
  CHECK_THROWS_WITH(read("'abc"), "line 1, column 1: this quote is never closed");
}

TEST_CASE("frames come out whole however the stream is cut") {
  std::vector<std::string> payloads;
  std::string stream;
  for (const size_t size : {1, 70'000, 3, 300'000, 65'531, 9}) {
    payloads.emplace_back(size, static_cast<char>('a' + payloads.size()));
    append_frame(stream, payloads.back());
  }
  for (const size_t step : {1, 7, 50'000, 1'000'000}) {
    FrameReader reader;
    std::vector<std::string> received;
    for (size_t at = 0; at < stream.size(); at += step) {
      reader.feed(std::string_view(stream).substr(at, step));
      while (const auto payload = reader.next()) received.emplace_back(*payload);
    }
    CHECK(received == payloads);
    CHECK(!reader.has_bytes());
  }
}

TEST_CASE("a bad frame is refused at its header") {
  for (const char* header : {"01", "0000000000", "0065000000"}) {
    FrameReader reader(100);
    reader.feed(from_hex(header));
    CHECK_THROWS_AS(reader.next(), Error);
  }
}

}  // namespace
}  // namespace fief
