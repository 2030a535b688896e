// Jam, newt frames and noun text.
#include "common/aura.hpp"
#include "common/equal.hpp"
#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/mug.hpp"
#include "common/newt.hpp"
#include "common/noun_text.hpp"
#include "common/printable.hpp"
#include "common/tank.hpp"
#include "tests/common/extreme_nouns.hpp"
#include "tests/fuzz/target.hpp"

namespace fief::fuzz {
namespace {

Heap& emptied_heap() {
  static Heap heap;
  heap.collect();
  return heap;
}

std::vector<std::string> text_seeds() {
  return {"[1 [2 3] 4]",
          "\xef\xbb\xbf[1.000.000 0x1.ff00\r\n 18446744073709551616 0xffffffffffffffffff]",
          R"([%term %$ %1 'co\'rd\0a' "ta\{pe" ~ ~.knot])",
          "~[/a/'b c'/$ / ~zod ~sampel-palnet ~doznec--dozzod-dozzod-doznec-dozzod]",
          "[%.y %.n & | %& %|]",
          R"([%rose [" " "[" "]"] [%leaf "a"] [%palm ["." "-" "+" "!"] 'b' 'c' ~] ~])"};
}

// Sharing lets a short input hold a noun whose text has no end in sight.
bool is_small_tree(Noun noun) {
  std::vector<Noun> parts{noun};
  for (size_t count = 0; count < parts.size() && parts.size() < 2000; ++count) {
    if (const Noun part = parts[count]; part.is_cell()) {
      parts.insert(parts.end(), {part.head(), part.tail()});
    }
  }
  return parts.size() < 2000;
}

void check_round_trips(Heap& heap, Noun noun) {
  const std::string jammed = jam(noun);
  const Noun copy = cue(heap, jammed);
  ensure(jam(copy) == jammed, "a jam depends on how its noun is shared");
  ensure(mug(copy) == mug(noun) && equal(copy, noun), "a noun changes in jam");
  if (!is_small_tree(noun)) return;
  ensure(equal(parse_noun(heap, decimal_text(noun)), noun), "a noun changes in text");
  ensure(!untyped_text(noun).empty(), "a noun has no text");
  for (const std::string& line : layout_tank(noun)) {
    const std::string shown = printable(line);
    ensure(printable(shown) == shown && shown.find('\x1b') == std::string::npos,
           "a tank can command the terminal");
  }
  if (noun.is_cell()) return;
  ensure(equal(parse_ship(heap, format_ship(noun)).value(), noun), "a ship changes in text");
}

void run_cue(std::string_view input) {
  Heap& heap = emptied_heap();
  if (const auto noun = try_cue(heap, input)) check_round_trips(heap, *noun);
}

std::vector<std::string> cue_seeds() {
  Heap& heap = emptied_heap();
  std::vector<std::string> seeds{jam(test::doubled(heap)), jam(test::nested_list(heap, 2000))};
  for (const std::string& text : text_seeds()) seeds.push_back(jam(parse_noun(heap, text)));
  return seeds;
}

void run_text(std::string_view input) {
  Heap& heap = emptied_heap();
  Noun noun;
  try {
    noun = parse_noun(heap, input);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    ensure(message.starts_with("line ") && printable(message) == message, "a poor message");
    return;
  }
  check_round_trips(heap, noun);
}

// A limit, the sizes of the pieces in which the stream arrives, a count, and the bytes of which
// the stream is that many copies. The frames must be those that a plain reading gives.
void run_newt(std::string_view input) {
  const size_t limit = take<uint32_t>(input);
  const size_t piece_sizes[]{1U + take(input), 1U + take<uint16_t>(input)};
  std::string stream;
  for (size_t copies = 1 + take(input) % 64; copies > 0; --copies) stream += input;

  std::string_view unread = stream;
  std::string_view unsent = stream;
  FrameReader reader(limit);
  bool is_refused = false;
  try {
    for (size_t turn = 0; !unsent.empty(); ++turn) {
      reader.feed(take_bytes(unsent, piece_sizes[turn % 2]));
      while (const auto payload = reader.next()) {
        std::string frame;
        append_frame(frame, *payload);
        ensure(payload->size() <= limit, "a frame passes the limit");
        ensure(take_bytes(unread, frame.size()) == frame, "a frame is not what was sent");
      }
    }
  } catch (const Error&) {
    is_refused = true;
  }
  const bool has_header = unread.size() >= 5;
  const uint8_t version = take(unread);
  const auto size = take<uint32_t>(unread);
  const bool is_bad = version != 0 || (has_header && (size == 0 || size > limit));
  ensure(is_refused == is_bad, "a header is misjudged");
  ensure(is_bad || !has_header || unread.size() < size, "a whole frame is held back");
}

std::vector<std::string> newt_seeds() {
  std::string stream("\xff\xff\x00\x00\x02\x00\x10\x20", 8);
  std::vector<std::string> seeds;
  for (const std::string& jammed : cue_seeds()) {
    append_frame(stream, jammed);
    seeds.push_back(stream);
  }
  return seeds;
}

}  // namespace

const Target cue_target{run_cue, cue_seeds};
const Target newt_target{run_newt, newt_seeds};
const Target text_target{run_text, text_seeds};

}  // namespace fief::fuzz
