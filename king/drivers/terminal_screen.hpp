// Turns blits, Dill's drawing commands, into bytes for a terminal.
//
// The screen keeps a copy of the line that the cursor is on, normally the prompt. Blits edit that
// copy, and it is drawn once for each batch of output. So a message can go above the prompt at any
// time, and the ship starts wherever the shell's cursor was, with the scrollback left alone.
//
// Kernels up to zuse 417 replace the whole line with each blit. Later ones write at a cursor.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/noun.hpp"

namespace fief {

class Screen {
 public:
  // A screen that is not interactive writes each piece of text as a line, and nothing else.
  explicit Screen(bool is_interactive) : is_interactive_(is_interactive) {}

  void resize(size_t columns, size_t rows);
  [[nodiscard]] size_t columns() const { return columns_; }
  [[nodiscard]] size_t rows() const { return rows_; }

  // Any blit but a list of blits or a file. One that is unknown or malformed is ignored.
  void draw(Noun tag, Noun data);
  // Puts text above the prompt. `style` is the parameters of an SGR sequence, or empty.
  void print(std::string_view text, std::string_view style = {});
  // Text to show after the prompt until it is replaced.
  void set_status(std::string_view text);
  // Leaves the prompt behind, so that whatever runs next starts on a fresh line.
  void leave();

  // The bytes that bring the terminal up to date.
  std::string take_output();

 private:
  struct Glyph {
    uint64_t code_point = ' ';
    std::string style{};
  };
  using Glyphs = std::vector<Glyph>;

  static Glyphs read_text(Noun tag, Noun data);
  void write_glyphs(const Glyphs& glyphs, size_t begin, size_t end);
  void put(const Glyphs& glyphs);
  void hop(Noun place);
  void return_to_prompt();
  void end_line();
  void draw_prompt();

  bool is_interactive_;
  bool has_cursor_model_ = false;
  size_t columns_ = 80;
  size_t rows_ = 24;
  Glyphs prompt_;
  std::string status_;
  size_t column_ = 0;  // In characters, as the kernel counts.
  size_t drawn_column_ = 0;
  // Set while the kernel draws on a row above the prompt, which is then on the last.
  std::optional<size_t> row_;
  bool is_stale_ = false;
  std::string output_;
};

}  // namespace fief
