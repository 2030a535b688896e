// Standard input as a terminal in raw mode. There can be only one at a time.
#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "king/loop.hpp"

namespace fief {

// The terminal's settings are put back by the destructor, and by any fatal signal but SIGKILL.
class TerminalInput {
 public:
  using OnBytes = std::function<void(std::string_view bytes)>;

  TerminalInput(Loop& loop, OnBytes on_bytes);
  ~TerminalInput();
  TerminalInput(const TerminalInput&) = delete;
  TerminalInput& operator=(const TerminalInput&) = delete;

  // Reading is off at first, and ends by itself if the terminal hangs up.
  void set_reading(bool reading);

 private:
  struct Reader {
    OnBytes on_bytes;
    std::array<char, 4096> buffer{};
  };
  using Tty = Handle<uv_tty_t, Reader>;

  // Not a Stream: that would make standard output, and the shell's input, non-blocking too.
  Tty tty_;
  Signal continued_;
};

}  // namespace fief
