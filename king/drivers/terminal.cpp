#include "king/drivers/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <utility>

#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/tank.hpp"
#include "king/clay/enclosure.hpp"
#include "king/drivers/terminal_input.hpp"
#include "king/drivers/terminal_keys.hpp"
#include "king/drivers/terminal_screen.hpp"
#include "king/nested.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;

struct SlogStyle {
  std::string_view prefix;
  std::string_view color;
};
constexpr std::array<SlogStyle, 4> slog_styles{
    {{"", "90"}, {">   ", "32"}, {">>  ", "33"}, {">>> ", "31"}}};

// A reader that has gone away is no reason to stop a ship, so errors are ignored.
void write_to(std::FILE* stream, std::string_view bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), stream);
  std::fflush(stream);
}

class DillTerminal final : public Terminal {
 public:
  DillTerminal(Loop& loop, Heap& heap, TerminalOptions options)
      : loop_(loop),
        heap_(heap),
        options_(std::move(options)),
        screen_(options_.is_interactive),
        spinner_(loop, [this] { spin(); }) {
    measure();
  }

  ~DillTerminal() override {
    screen_.leave();
    flush();
  }

  void notice(std::string_view line) override {
    screen_.print(line);
    flush(message_stream());
  }

  void slog(uint32_t priority, Noun tank) override {
    const SlogStyle& style = slog_styles[priority < slog_styles.size() ? priority : 0];
    const size_t width = screen_.columns() - std::min(style.prefix.size(), screen_.columns());
    for (const std::string& line : layout_tank(tank, width)) {
      screen_.print(std::string(style.prefix) + line, style.color);
    }
    flush();
  }

  void trace(std::string_view source, Noun goof) override {
    Noun mote;
    Noun tang;
    unpack(goof, mote, tang);
    for (const std::string& line : layout_tang(tang, screen_.columns())) screen_.print(line);
    notice(fmt::format("{}: bail: %{}", source, to_text(mote).value_or("?")));
  }

  void progress(std::string_view line) override {
    if (options_.is_interactive) return show_status(line);
    // A log cannot take a line back, so it gets fewer.
    const auto now = std::chrono::steady_clock::now();
    if (line.empty() || now < next_logged_progress_) return;
    next_logged_progress_ = now + 2s;
    notice(line);
  }

  void busy(std::string_view cause) override {
    if (!options_.is_interactive) return;
    cause_ = cause.substr(0, 4);
    spinner_.start(500ms, 250ms);
  }

  void idle() override {
    spinner_.stop();
    if (std::exchange(spin_count_, 0) != 0) show_status("");
  }

  void start(Ship& ship) override {
    ship_ = &ship;
    // Kernels before zuse 410 crash on %born.
    plan(heap_.tuple("born", 0), [](std::optional<Noun> /*goofs*/) {});
    report_size();
    if (!options_.is_interactive) return;
    resized_.emplace(loop_, SIGWINCH, [this] { report_size(); });
    input_.emplace(loop_, [this](std::string_view bytes) { type(bytes); });
    resume();
  }

  bool apply(const Effect& effect) override {
    if (effect.wire.is_atom() || !effect.wire.head().is("term"_tas)) return false;
    if (effect.tag.is("blit"_tas)) {
      draw(effect.data);
    } else if (effect.tag.is("logo"_tas)) {
      ship_->shut_down(static_cast<int>(std::min<uint64_t>(to_u64(effect.data).value_or(0), 255)));
    } else if (effect.tag.is("pack"_tas) || effect.tag.is("meld"_tas)) {
      ship_->compact(effect.tag);
    } else if (effect.tag.is("quac"_tas)) {
      ship_->quiz(effect.tag, {}, [this](Noun report) { plan(heap_.tuple("quac", report)); });
    } else {
      return effect.tag.is("mass"_tas);
    }
    return true;
  }

  void resume() override {
    if (input_) input_->set_reading(true);
  }

  void interrupt() override {
    notice("interrupt");
    decoder_ = {};  // The terminal has thrown its input away, perhaps with the end of a paste.
    plan(heap_.tuple("belt", "mod", "ctl", 'c'));
  }

 private:
  void plan(Noun card, Ship::OnOutcome on_outcome = {}) {
    ship_->plan(heap_.cell(heap_.tuple("d", "term", "1", 0), card), std::move(on_outcome));
  }

  void type(std::string_view bytes) {
    const Keys keys = decoder_.decode(heap_, bytes);
    for (const Noun belt : keys.belts) plan(heap_.tuple("belt", belt));
    if (keys.has_unknown) write_to(stdout, "\a");
    if (ship_->is_backed_up()) input_->set_reading(false);
  }

  void measure() {
    winsize size{};
    if (options_.is_interactive) ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    if (size.ws_col != 0 && size.ws_row != 0) screen_.resize(size.ws_col, size.ws_row);
  }

  void report_size() {
    measure();
    plan(heap_.tuple("blew", screen_.columns(), screen_.rows()));
    plan(heap_.tuple("hail", 0));  // The kernel lays its prompt out again only when asked.
  }

  void draw(Noun blits) {
    for_each_nested(blits, [this](Noun tag, Noun data) {
      if (tag.is("sav"_tas) || tag.is("sag"_tas)) return save(data, tag.is("sag"_tas));
      screen_.draw(tag, data);
    });
    flush();
  }

  void save(Noun file, bool as_jam) {
    try {
      save_file(options_.put_directory, file, as_jam);
    } catch (const Error& error) {
      flush();
      notice(fmt::format("term: cannot save a file: {}", error.what()));
    }
  }

  void spin() {
    const char frame = "|/-\\"[spin_count_++ % 4];
    show_status(cause_ == "term" ? std::string{frame} : fmt::format("{}«{}»", frame, cause_));
  }

  void show_status(std::string_view text) {
    screen_.set_status(text);
    flush();
  }

  [[nodiscard]] std::FILE* message_stream() const {
    return options_.is_interactive ? stdout : stderr;
  }

  void flush(std::FILE* stream = stdout) { write_to(stream, screen_.take_output()); }

  Loop& loop_;
  Heap& heap_;
  TerminalOptions options_;
  Ship* ship_ = nullptr;
  Screen screen_;
  KeyDecoder decoder_;
  std::optional<TerminalInput> input_;
  std::optional<Signal> resized_;
  Timer spinner_;
  std::string cause_;
  size_t spin_count_ = 0;
  std::chrono::steady_clock::time_point next_logged_progress_;
};

}  // namespace

void save_file(const std::filesystem::path& put_directory, Noun file, bool as_jam) {
  Noun path;
  Noun contents;
  if (!unpack(file, path, contents) || (!as_jam && contents.is_cell())) {
    throw Error("the request is malformed");
  }
  Enclosure folder(put_directory);
  folder.write(dotted_name(knots_of(path)), as_jam ? jam(contents) : *to_text(contents));
  folder.sync();
}

bool has_terminal() { return isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1; }

std::unique_ptr<Terminal> make_terminal(Loop& loop, Heap& heap, TerminalOptions options) {
  return std::make_unique<DillTerminal>(loop, heap, std::move(options));
}

}  // namespace fief
