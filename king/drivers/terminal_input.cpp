#include "king/drivers/terminal_input.hpp"

#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "common/error.hpp"

namespace fief {
namespace {

constexpr std::array fatal_signals{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGQUIT, SIGSEGV};

termios original_settings;

void restore_settings() { tcsetattr(STDIN_FILENO, TCSANOW, &original_settings); }

void restore_and_die(int number) {
  restore_settings();
  std::signal(number, SIG_DFL);
  std::raise(number);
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

TerminalInput::TerminalInput(Loop& loop, OnBytes on_bytes) : tty_({std::move(on_bytes)}) {
  ensure(uv_tty_init(loop.get(), tty_.raw(), STDIN_FILENO, 1) == 0, "input is not a terminal");
  if (tcgetattr(STDIN_FILENO, &original_settings) != 0) {
    throw_system_error("cannot read the terminal's settings");
  }
  const termios settings = raw(original_settings);
  if (tcsetattr(STDIN_FILENO, TCSANOW, &settings) != 0) {
    throw_system_error("cannot put the terminal in raw mode");
  }
  for (const int number : fatal_signals) std::signal(number, restore_and_die);
}

TerminalInput::~TerminalInput() {
  restore_settings();
  for (const int number : fatal_signals) std::signal(number, SIG_DFL);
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
