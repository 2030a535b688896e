// The king in a real pseudo-terminal, used as a person would use it.
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <random>
#include <utility>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/jam.hpp"
#include "common/noun_text.hpp"
#include "common/tank.hpp"
#include "tests/serf/serf_process.hpp"
#include "tests/support.hpp"
#include "tests/terminal/display.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;

class Session {
 public:
  explicit Session(std::vector<std::string> arguments) {
    const std::string king = test::build_path("bin/king");
    arguments.insert(arguments.begin(), king);
    std::vector<char*> pointers(arguments.size() + 1);
    std::ranges::transform(arguments, pointers.begin(), [](auto& text) { return text.data(); });
    const winsize size{24, 100, 0, 0};
    int descriptor = -1;
    king_ = forkpty(&descriptor, nullptr, nullptr, &size);
    if (king_ < 0) throw_system_error("cannot make a pseudo-terminal");
    if (king_ == 0) {
      execv(king.c_str(), pointers.data());
      _exit(127);
    }
    terminal_ = File::adopt(descriptor, "the pseudo-terminal");
  }

  ~Session() {
    if (king_ == 0) return;
    kill(-king_, SIGKILL);
    waitpid(king_, nullptr, 0);
  }

  void type(std::string_view keys) {
    first_new_line_ = display_.lines().size() - 1;
    terminal_.write(keys);
  }

  void resize(uint16_t columns) const {
    const winsize size{24, columns, 0, 0};
    REQUIRE(ioctl(terminal_.descriptor(), TIOCSWINSZ, &size) == 0);
  }

  void signal(int number) const { kill(king_, number); }

  // Waits for text to show on or below the line where the cursor was at the last `type`.
  // Each line ends in a newline, the last one too.
  void expect(std::string_view text) {
    while (new_lines().find(text) == std::string::npos) {
      REQUIRE_MESSAGE(read_more(), fmt::format("no '{}' in:\n{}", text, new_lines()));
    }
  }

  // Gives the status from waitpid.
  int wait() {
    while (read_more()) continue;
    REQUIRE_MESSAGE(has_hung_up_, "the king did not end:\n" << new_lines());
    int status = 0;
    waitpid(std::exchange(king_, 0), &status, 0);
    return status;
  }

  [[nodiscard]] bool is_raw() const {
    termios settings{};
    REQUIRE(tcgetattr(terminal_.descriptor(), &settings) == 0);
    return (settings.c_lflag & (ECHO | ICANON)) != (ECHO | ICANON);
  }

 private:
  // False once the terminal has hung up or the session is out of time.
  bool read_more() {
    const auto left = (deadline_ - std::chrono::steady_clock::now()) / 1ms;
    pollfd waiting{terminal_.descriptor(), POLLIN, 0};
    if (left <= 0 || poll(&waiting, 1, static_cast<int>(left)) != 1) return false;
    std::array<char, 4096> bytes{};
    const ssize_t size = read(terminal_.descriptor(), bytes.data(), bytes.size());
    has_hung_up_ = size <= 0;
    if (!has_hung_up_) display_.feed({bytes.data(), static_cast<size_t>(size)});
    return !has_hung_up_;
  }

  [[nodiscard]] std::string new_lines() const {
    const auto lines = display_.lines();
    std::string text = "\n";
    for (size_t i = first_new_line_; i < lines.size(); ++i) text += lines[i] + '\n';
    return text;
  }

  pid_t king_;
  File terminal_;
  test::Display display_;
  size_t first_new_line_ = 0;
  bool has_hung_up_ = false;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + 240s;
};

TEST_CASE("the terminal is raw while a pier runs, and restored however it ends") {
  const test::TempDir folder;
  const std::string pier = folder.path() / "pier";
  Session first({"--starter", "-c", pier});
  first.expect("Ctrl-D stops.");
  CHECK(first.is_raw());
  first.type("\r");
  first.expect("Keys: 0.");
  first.type("\x04");
  CHECK(first.wait() == 0);
  CHECK_FALSE(first.is_raw());

  for (const int number : {SIGTERM, SIGHUP, SIGQUIT, SIGABRT, SIGALRM, SIGXCPU}) {
    Session again({pier});
    again.expect("Ctrl-D stops.");
    again.signal(number);
    CHECK(WTERMSIG(again.wait()) == (number == SIGTERM || number == SIGHUP ? 0 : number));
    CHECK_FALSE(again.is_raw());
  }
}

TEST_CASE("the dojo computes, crashes, is interrupted, stops and comes back") {
  const auto pill = test::cached_input("brass-417.pill");
  if (!pill) return;
  const test::TempDir folder;
  const std::string pier = folder.path() / "zod";
  constexpr std::string_view prompt = "~zod:dojo> \n";

  Session first({"-F", "zod", "-B", *pill, "-c", pier});
  first.expect(prompt);
  first.type("(add 2 2)\r");
  first.expect("\n4\n");
  first.type("(met 3 'é€x')\033[D\033[D\x7f\r");
  first.expect("\n5\n");
  first.type("\033[200~%+\tadd\r\n20\r\n22\r\n\033[201~");
  first.expect("\n42\n");
  first.type("(gulf 1.000.000 1.000.002)");
  first.expect("1.000.002)\n");
  first.resize(30);
  first.expect("\no> (gulf 1.000.000 1.000.002)\n");
  first.resize(100);
  first.expect("dojo> (gulf");
  first.type("\x15");
  first.type("~|(%my-clue (dec 0))\r");
  first.expect("\n%my-clue\n");
  first.expect("\ndecrement-underflow\n");

  first.type("=/(i 0 |-(?:(=(i [1 1]) i $(i +(i)))))\r");
  first.expect("/\n");  // The spinner's second frame.
  first.type("\x03");
  first.expect("crud: %belt event failed");
  first.type("\x05\x15=kept (mul 6 7)\r");
  first.expect("> =kept (mul 6 7)\n" + std::string(prompt));
  first.type(".saved/txt ['a line' ~]\r");
  first.expect("> .saved/txt ['a line' ~]\n" + std::string(prompt));
  first.type("\x04");
  CHECK(first.wait() == 0);
  CHECK(std::filesystem::exists(pier + "/.urb/put/saved.txt"));

  Session second({pier});
  second.expect(prompt);
  second.type("+(kept)\r");
  second.expect("\n43\n");
  second.type("\x04");
  CHECK(second.wait() == 0);
}

// Text that both Hoon and `parse_noun` read.
std::string random_tank(std::mt19937& random, int depth) {
  const auto tape = [&] { return '"' + std::string(random() % 4, "ab "[random() % 3]) + '"'; };
  const auto kind = random() % 4;
  if (depth == 0 || kind == 0) return "[%leaf \"" + std::string(random() % 12, 'x') + "\"]";
  std::string text = kind == 1 ? "[%palm [" + tape() + ' ' : "[%rose [";
  for (const char end : {' ', ' ', ']'}) text += tape() + end;
  for (auto count = random() % 4; count > 0; --count) text += ' ' + random_tank(random, depth - 1);
  return text + " ~]";
}

TEST_CASE("tanks are laid out as +wash lays them out") {
  const auto ivory = test::cached_input("ivory-140.pill");
  if (!ivory) return;
  std::mt19937 random(1);
  std::string tanks = "[";
  for (int i = 0; i < 200; ++i) tanks += random_tank(random, 4) + ' ';
  tanks += "~]";
  const test::Exit hoon =
      test::run({test::build_path("bin/king"), {"eval", "-J", *ivory, "--jam", "--newt"}},
                "(turn ;;(tang `*`" + tanks + ") |=(t=tank (turn (wash [1 24] t) crip)))");
  REQUIRE_MESSAGE(hoon.status == 0, hoon.errors);

  Heap heap;
  const auto walls = to_items(cue(heap, hoon.output.substr(5))).value();
  const auto items = to_items(parse_noun(heap, tanks)).value();
  REQUIRE(walls.size() == items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    std::vector<Noun> lines;
    for (const auto& line : layout_tank(items[i], 24, 1)) lines.push_back(heap.cord(line));
    CHECK(untyped_text(heap.list(lines)) == untyped_text(walls[i]));
  }
}

}  // namespace
}  // namespace fief
