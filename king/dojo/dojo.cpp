#include "king/dojo/dojo.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "common/command.hpp"
#include "common/digits.hpp"
#include "common/error.hpp"
#include "common/file.hpp"
#include "common/noun_text.hpp"
#include "common/printable.hpp"
#include "common/tank.hpp"
#include "king/client.hpp"
#include "king/dojo/session.hpp"
#include "king/nested.hpp"

namespace fief {
namespace {

using Stream = DojoSession::Stream;

constexpr size_t max_sessions = 32;
constexpr size_t max_text_bytes = size_t{1} << 20;
// Without a terminal, a value stays on one line if it can.
constexpr size_t max_width = 4096;

// The dojo takes no empty line inside a command.
std::deque<std::string> lines_of(std::string_view text) {
  std::deque<std::string> lines;
  text = without_bom(text);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const size_t last = line.find_last_not_of(" \t\r");
    if (last != std::string_view::npos) lines.emplace_back(line.substr(0, last + 1));
  }
  return lines;
}

class DojoDriver final : public Driver {
 public:
  explicit DojoDriver(const Surroundings& around) : around_(around) {}

  void start(Ship& ship) override { ship_ = &ship; }

  // [%dojo width text]
  bool serve(Noun tag, Noun body, const Ship::OnAnswer& reply) override {
    if (!tag.is("dojo"_tas) || body.is_atom() || body.tail().is_cell()) return false;
    const std::string text = *to_text(body.tail());
    if (text.size() > max_text_bytes) return false;
    if (auto lines = lines_of(text); lines.empty()) {
      reply(around_.heap.tuple("dojo", Noun::loobean(true), 0));
    } else {
      const size_t width = to_u64(body.head()).value_or(0);
      free_session().run(std::move(lines), width == 0 ? max_width : std::min(width, max_width),
                         reply);
    }
    return true;
  }

  bool apply(const Effect& effect) override {
    if (effect.tag.is("blit"_tas) && is_busy()) read_blits(effect.data);
    Noun name, knot, end;
    if (!unpack(effect.wire, name, knot, end) || !name.is("dojo"_tas)) return false;
    const auto slot = parse_decimal(to_text(knot).value_or(""));
    if (slot && *slot < sessions_.size()) sessions_[*slot].take(effect.tag, effect.data);
    return true;
  }

  void hear_slog(uint32_t /*priority*/, Noun tank) override {
    for (DojoSession& session : sessions_) {
      if (session.is_busy()) session.overhear(layout_tank(tank, session.width()));
    }
  }

  void hear_trace(Noun goof) override {
    for (DojoSession& session : sessions_) {
      if (!session.is_busy() || goof.is_atom()) continue;
      session.overhear(layout_tang(goof.tail(), session.width()));
    }
  }

  void stop() override {
    for (DojoSession& session : sessions_) session.ship_stops();
  }

 private:
  [[nodiscard]] bool is_busy() const {
    return std::ranges::any_of(sessions_, &DojoSession::is_busy);
  }

  // Callers who do not overlap all get the first, and so share their variables.
  DojoSession& free_session() {
    const auto found = std::ranges::find_if_not(sessions_, &DojoSession::is_busy);
    if (found != sessions_.end()) return *found;
    if (sessions_.size() < max_sessions) {
      return sessions_.emplace_back(around_, *ship_, sessions_.size());
    }
    DojoSession& session = sessions_[given_up_count_++ % max_sessions];
    session.give_up(fmt::format("{} lines were running at once; run fewer", max_sessions));
    return session;
  }

  // What Dill prints, such as the files of a commit. A prompt is text that no newline follows.
  void read_blits(Noun blits) {
    std::string line;
    const auto add = [&](Noun points) {
      for (; points.is_cell(); points = points.tail()) {
        append_printable(line, to_u64(points.head()).value_or(replacement_character));
      }
    };
    for_each_nested(blits, [&](Noun tag, Noun data) {
      if (tag.is("nel"_tas) || tag.is("mor"_tas)) {
        for (DojoSession& session : sessions_) session.overhear(Stream::output, line);
      }
      line.clear();
      if (tag.is("lin"_tas) || tag.is("put"_tas)) add(data);
      for (; tag.is("klr"_tas) && data.is_cell(); data = data.tail()) {
        add(slot(data, 5).value_or(Noun()));
      }
    });
  }

  Surroundings around_;
  Ship* ship_ = nullptr;
  std::deque<DojoSession> sessions_;
  size_t given_up_count_ = 0;
};

constexpr auto examples = R"(Examples:
  king dojo zod '(add 2 2)'
  king dojo zod '|mount %base'
  king dojo zod '-test %/tests'

Several lines are entered in turn, until one fails. The status is then 1.)";

int run_dojo(Arguments& arguments) {
  std::string pier;
  std::string text;
  arguments.pier(pier);
  arguments.required("LINE", &text, "What to enter, or - to read it from stdin");
  arguments.end_options_at_positional();
  arguments.footer(examples);
  arguments.parse();
  if (text == "-") text = standard_input().read_to_end();
  if (text.size() > max_text_bytes) throw Error("the text is over 1 MiB; commit it to a desk");

  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  Heap heap;
  Noun tag, is_ok, lines;
  if (!unpack(ask_ship(heap, pier, heap.tuple("dojo", size.ws_col, text)), tag, is_ok, lines)) {
    throw Error("the ship's reply is not the dojo's; restart it with this release");
  }
  for (Noun line, stream, cord; unpack(lines, line, lines) && unpack(line, stream, cord);) {
    std::FILE* file = stream.is(Noun::direct(1)) ? stdout : stderr;
    if (file == stderr) std::fflush(stdout);
    fmt::print(file, "{}\n", printable(to_text(cord).value_or("")));
  }
  return is_ok.is_zero() ? 0 : 1;
}

const Command dojo{"dojo", "Enter a line in a running ship's dojo, and print the result", run_dojo};

}  // namespace

std::unique_ptr<Driver> make_dojo_driver(const Surroundings& around) {
  return std::make_unique<DojoDriver>(around);
}

}  // namespace fief
