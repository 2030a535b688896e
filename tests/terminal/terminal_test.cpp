// The terminal's parts, without a ship.
#include <doctest/doctest.h>

#include "common/file.hpp"
#include "common/jam.hpp"
#include "common/noun_text.hpp"
#include "king/drivers/terminal.hpp"
#include "king/drivers/terminal_keys.hpp"
#include "king/drivers/terminal_screen.hpp"
#include "tests/support.hpp"
#include "tests/terminal/display.hpp"

namespace fief {
namespace {

using Lines = std::vector<std::string>;

// Checks the belts that come from typing each of `reads` in turn.
void check_keys(const std::vector<std::string_view>& reads, std::string_view expected) {
  Heap heap;
  KeyDecoder decoder;
  std::vector<Noun> belts;
  for (const auto bytes : reads) {
    const Keys keys = decoder.decode(heap, bytes);
    belts.insert(belts.end(), keys.belts.begin(), keys.belts.end());
    if (keys.has_unknown) belts.push_back("unknown"_tas);
  }
  CHECK(decimal_text(heap.list(belts)) == decimal_text(parse_noun(heap, expected)));
}

TEST_CASE("keys become belts") {
  check_keys({"ab\rc\x7f\t\x04"},
             R"(~[[%txt "ab"] [%ret ~] [%txt "c"] [%bac ~] [%mod %ctl %i] [%mod %ctl %d]])");
  check_keys({"\033[A\033OD\033[3~\033b\033\x7f\033[H"},
             "~[[%aro %u] [%aro %l] [%del ~] [%mod %met %b] [%mod %met %bac ~] [%mod %ctl %a]]");
  check_keys({"é€😀"}, "~[[%txt 233 0x20ac 0x1.f600 ~]]");
}

TEST_CASE("modified keys move and delete by words") {
  check_keys({"\033[1;5D\033[1;3C\033[1;2D\033[3;5~\033.\033[1;5H\033[8~"},
             "~[[%mod %met %b] [%mod %met %f] [%aro %l] [%mod %met %d] [%mod %met '.'] "
             "[%mod %ctl %a] [%mod %ctl %e]]");
}

TEST_CASE("pasted text presses no key but Return") {
  check_keys({"\033[200~\xef\xbb\xbf"
              "a\tb\x04\033[A\r\nc\033[2",
              "01~\t"},
             R"(~[[%txt "a  b"] [%ret ~] [%txt "c"] [%mod %ctl %i]])");
}

TEST_CASE("a key may be split between reads") {
  check_keys({"\033", "[", "3", "~"}, "~[[%del ~]]");
  check_keys({"\xe2", "\x82", "\xac"}, "~[[%txt 0x20ac ~]]");
  check_keys({"\r", "\n", "\n"}, "~[[%ret ~] [%ret ~]]");
}

TEST_CASE("an unknown key is not taken for text") {
  check_keys({"\033[15~x"}, R"(~[[%txt "x"] %unknown])");
  check_keys({"\033\r"}, "~[[%ret ~] %unknown]");
  check_keys({"\xff\xc3x"}, "~[[%txt 0xfffd 0xfffd %x ~]]");
}

struct Drawing {
  Heap heap;
  Screen screen{true};
  test::Display display;

  // What the terminal shows after these blits.
  Lines after(std::string_view blits) {
    const auto items = to_items(parse_noun(heap, blits)).value();
    for (const Noun blit : items) screen.draw(blit.head(), blit.tail());
    display.feed(screen.take_output());
    return display.lines();
  }
};

TEST_CASE_FIXTURE(Drawing, "in the line model, each text replaces the last") {
  CHECK(after(R"(~[[%lin "a long line"] [%klr ~[[[~ ~ ~] "> ab"]]] [%hop 3]])") == Lines{"> ab"});
  CHECK(display.column() == 3);
  CHECK(after(R"(~[[%lin "4"] [%mor ~] [%lin "> "]])") == Lines{"4", "> "});
  CHECK(after("~[[%clr ~]]").back() == "> ");
  CHECK(display.lines().front().empty());
}

TEST_CASE_FIXTURE(Drawing, "in the screen model, text goes at the cursor") {
  CHECK(after(R"(~[[%put "abcde"] [%hop 1] [%klr ~[[[~ ~ ~] "XY"]]]])") == Lines{"aXYde"});
  CHECK(display.column() == 1);
  CHECK(after(R"(~[[%nel ~] [%put "old"] [%wyp ~] [%hop 2] [%put "n"]])") == Lines{"aXYde", "  n"});

  const Lines lines = after(R"(~[[%clr ~] [%hop 4 2] [%put "up"] [%hop 0] [%put "prompt"]])");
  REQUIRE(lines.size() == 24);
  CHECK(lines[2] == "    up");
  CHECK(lines[23] == "prompt");
}

TEST_CASE_FIXTURE(Drawing, "messages go above the prompt, and a status after it") {
  after(R"(~[[%lin "> abc"] [%hop 3]])");
  screen.print("news");
  screen.set_status("|");
  CHECK(after("~") == Lines{"news", "> abc|"});
  CHECK(display.column() == 3);
  screen.leave();
  CHECK(after("~") == Lines{"news", "> abc", ""});
}

TEST_CASE_FIXTURE(Drawing, "the prompt stays on one row, with the cursor in sight") {
  screen.resize(8, 24);
  CHECK(after("~[[%lin 62 0x65e5 0x672c 0x8a9e 97 98 ~]]") == Lines{"本語ab"});
  screen.resize(4, 24);
  CHECK(screen.take_output().starts_with("\033[1A\r\033[J"));
}

TEST_CASE_FIXTURE(Drawing, "a kernel's text cannot command the terminal") {
  screen.print("a\033[2J\xc2\x9b\xff é");
  CHECK(after("~[[%lin 27 0xd800 0x20.0000 [1 2] 233 ~]]") == Lines{"a�[2J�� é", "����é"});
}

TEST_CASE_FIXTURE(Drawing, "styles become SGR sequences, unless there is no terminal") {
  const Noun stub = parse_noun(heap, R"(~[[[[%br ~ [%un ~ ~]] [1 2 3] %r] "hot"]])");
  screen.draw("klr"_tas, stub);
  CHECK(screen.take_output().find("\033[48;2;1;2;3;31;1;4mhot\033[0m") != std::string::npos);
  Screen plain(false);
  plain.draw("klr"_tas, stub);
  plain.draw("bel"_tas, {});
  plain.print("news", "31");
  CHECK(plain.take_output() == "hot\nnews\n");
}

TEST_CASE("the kernel saves files under the put directory, and nowhere else") {
  const test::TempDir pier;
  std::filesystem::create_directory(pier.path() / "put");
  std::filesystem::create_symlink(pier.path(), pier.path() / "put/link");
  Heap heap;
  Loop loop;
  const auto terminal = make_terminal(loop, heap, {.put_directory = pier.path() / "put"});
  CHECK(terminal->apply({parse_noun(heap, "/term/1"), "blit"_tas, parse_noun(heap, R"(~[
      [%sav ['..' %out %txt ~] 1]  [%sav ['../out' ~] 1]  [%sav ~ 1]  [%sav /cell 1 2]
      [%sav /link/out/txt 1]      [%mor ~[[%sav /a/b/txt 'text']]]  [%sag /noun/jam 1 2]])")}));
  CHECK(read_file(pier.path() / "put/a/b.txt") == "text");
  CHECK(read_file(pier.path() / "put/noun.jam") == jam(heap.tuple(1, 2)));
  CHECK(std::distance(std::filesystem::recursive_directory_iterator(pier.path()), {}) == 5);
}

}  // namespace
}  // namespace fief
