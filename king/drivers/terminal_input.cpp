#include "king/drivers/terminal_input.hpp"

#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "common/error.hpp"

namespace fief {
namespace {

// These have the terminal mark where pasted text starts and ends, and stop doing so.
constexpr std::string_view mark_pastes = "\x1b[?2004h";
constexpr std::string_view unmark_pastes = "\x1b[?2004l";

termios original_settings;

bool apply_settings(const termios& settings, std::string_view command) {
  return tcsetattr(STDIN_FILENO, TCSANOW, &settings) == 0 &&
         write(STDOUT_FILENO, command.data(), command.size()) >= 0;
}

void restore_settings() { apply_settings(original_settings, unmark_pastes); }

void restore_and_die(int number) {
  restore_settings();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// For each signal that ends a process by default. Those that have other handlers keep them.
void replace_fatal_handlers(sighandler_t from, sighandler_t to) {
  constexpr std::array harmless{SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    if (std::ranges::count(harmless, number) == 0 && sigaction(number, nullptr, &action) == 0 &&
        action.sa_handler == from) {
      std::signal(number, to);
    }
  }
}

// libuv's raw mode will not do: Ctrl-C must raise a signal, to be heard while reading is off.
// Output is left as it is, so that a newline from any process still starts a line.
termios raw(termios settings) {
  settings.c_iflag &= ~(ICRNL | INPCK | ISTRIP | IXON);
  settings.c_lflag &= ~(ECHO | ECHONL | ICANON | IEXTEN);
  settings.c_cc[VMIN] = 1;
  settings.c_cc[VTIME] = 0;
  settings.c_cc[VSUSP] = _POSIX_VDISABLE;  // A suspended ship would drop off the network.
  return settings;
}

}  // namespace

TerminalInput::TerminalInput(Loop& loop, OnBytes on_bytes)
    : tty_({std::move(on_bytes)}),
      // A shell puts its own settings back when its job is stopped.
      continued_(loop, SIGCONT, [] { apply_settings(raw(original_settings), mark_pastes); }) {
  ensure(uv_tty_init(loop.get(), tty_.raw(), STDIN_FILENO, 1) == 0, "input is not a terminal");
  if (tcgetattr(STDIN_FILENO, &original_settings) != 0) {
    throw_system_error("cannot read the terminal's settings");
  }
  if (!apply_settings(raw(original_settings), mark_pastes)) {
    throw_system_error("cannot put the terminal in raw mode");
  }
  replace_fatal_handlers(SIG_DFL, restore_and_die);
}

TerminalInput::~TerminalInput() {
  restore_settings();
  replace_fatal_handlers(restore_and_die, SIG_DFL);
}

void TerminalInput::set_reading(bool reading) {
  auto* stream = reinterpret_cast<uv_stream_t*>(tty_.raw());
  if (!reading) {
    uv_read_stop(stream);
    return;
  }
  const auto lend = [](uv_handle_t* handle, size_t /*size*/, uv_buf_t* buffer) {
    Tty::enter(handle, [&](Reader& reader) {
      *buffer = uv_buf_init(reader.buffer.data(), reader.buffer.size());
    });
  };
  uv_read_start(stream, lend, [](uv_stream_t* handle, ssize_t size, const uv_buf_t* buffer) {
    if (size <= 0) return;
    Tty::enter(handle, [&](Reader& reader) {
      reader.on_bytes({buffer->base, static_cast<size_t>(size)});
    });
  });
}

}  // namespace fief
