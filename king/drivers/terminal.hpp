// The terminal is both the king's console and the driver for Dill, because messages and the
// kernel's prompt share one screen.
#pragma once

#include <filesystem>
#include <memory>

#include "king/console.hpp"
#include "king/drivers/driver.hpp"
#include "king/loop.hpp"

namespace fief {

class Terminal : public Console, public Driver {};

struct TerminalOptions {
  // Whether to read keys and keep a prompt. Otherwise (-t) the kernel's lines go to standard
  // output and the runtime's to standard error, with no escape sequences.
  bool is_interactive = false;
  // Where the kernel saves files. It is made when first needed.
  std::filesystem::path put_directory{};
};

// Writes the [path contents] of a %sav, or as a jam those of a %sag. Throws Error if it cannot.
void save_file(const std::filesystem::path& put_directory, Noun file, bool as_jam);

// Whether standard input and output are both terminals, as an interactive Terminal requires.
bool has_terminal();

// The loop and the heap must outlive the result. The terminal is in raw mode from `start` until
// the result is destroyed or a fault kills the process. Ctrl-C still raises SIGINT.
std::unique_ptr<Terminal> make_terminal(Loop& loop, Heap& heap, TerminalOptions options);

}  // namespace fief
