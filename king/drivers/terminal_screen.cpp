#include "king/drivers/terminal_screen.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <utility>

#include "common/printable.hpp"

namespace fief {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";
constexpr std::string_view erase_below = "\r\x1b[J";
constexpr std::string_view erase_screen = "\x1b[H\x1b[2J";
constexpr std::string_view save_cursor = "\0337";
constexpr std::string_view restore_cursor = "\0338";
constexpr std::string_view wrap_off = "\x1b[?7l";
constexpr std::string_view wrap_on = "\x1b[?7h";

std::string move_to(size_t column, size_t row) {
  return fmt::format("\x1b[{};{}H", row + 1, column + 1);
}

std::string styled(std::string_view text, std::string_view style) {
  return style.empty() ? std::string(text) : fmt::format("\x1b[{}m{}\x1b[0m", style, text);
}

// In columns. The locale is fixed, since the kernel's text is UTF-8 whatever the user's is.
size_t width_of(uint64_t code_point) {
  if (code_point < 0x300) return 1;
  static auto* const unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const usual = uselocale(unicode);
  const int width = wcwidth(static_cast<wchar_t>(code_point));
  uselocale(usual);
  return width < 0 ? 1 : width;
}

size_t below(Noun number, size_t limit) {
  return std::min<uint64_t>(to_u64(number).value_or(0), limit - 1);
}

// `base` is 30 for a foreground and 40 for a background.
std::string color_parameters(Noun color, size_t base) {
  Noun red;
  Noun green;
  Noun blue;
  if (unpack(color, red, green, blue)) {
    return fmt::format(";{};2;{};{};{}", base + 8, below(red, 256), below(green, 256),
                       below(blue, 256));
  }
  const size_t index = std::string_view("krgybmcw").find(static_cast<char>(below(color, 128)));
  return index == std::string_view::npos ? "" : fmt::format(";{}", base + index);
}

// A style is [decorations background foreground], where the first is a set of at most four.
std::string style_parameters(Noun style) {
  constexpr size_t most_subtrees = 9;
  Noun background;
  Noun foreground;
  std::vector<Noun> subtrees(1);
  if (!unpack(style, subtrees[0], background, foreground)) return {};
  std::string parameters = color_parameters(background, 40) + color_parameters(foreground, 30);
  for (size_t i = 0; i < std::min(subtrees.size(), most_subtrees); ++i) {
    Noun decoration;
    Noun left;
    Noun right;
    if (!unpack(subtrees[i], decoration, left, right)) continue;
    if (decoration.is("br"_tas)) parameters += ";1";
    if (decoration.is("un"_tas)) parameters += ";4";
    if (decoration.is("bl"_tas)) parameters += ";5";
    subtrees.insert(subtrees.end(), {left, right});
  }
  return parameters.erase(0, 1);
}

}  // namespace

void Screen::resize(size_t columns, size_t rows) {
  // A terminal that narrows folds the prompt over several rows, and takes the cursor along.
  if (columns < columns_ && !prompt_.empty() && !row_) {
    if (drawn_column_ >= columns) output_ += fmt::format("\x1b[{}A", drawn_column_ / columns);
    output_ += erase_below;
    is_stale_ = true;
  }
  columns_ = columns;
  rows_ = rows;
}

void Screen::draw(Noun tag, Noun data) {
  if (tag.is("url"_tas)) return print(to_text(data).value_or(""));
  const bool is_text = tag.is("lin"_tas) || tag.is("put"_tas) || tag.is("klr"_tas);
  if (!is_interactive_) {
    const Glyphs glyphs = is_text ? read_text(tag, data) : Glyphs{};
    for (const Glyph& glyph : glyphs) append_printable(output_, glyph.code_point);
    if (!glyphs.empty()) output_ += '\n';
    return;
  }

  // %klr is in both models, so the blits around it must tell which is in use.
  if (tag.is("lin"_tas)) has_cursor_model_ = false;
  if (tag.is("put"_tas) || tag.is("nel"_tas) || tag.is("wyp"_tas)) has_cursor_model_ = true;

  is_stale_ = true;
  if (is_text && has_cursor_model_) {
    put(read_text(tag, data));
  } else if (is_text) {
    prompt_ = read_text(tag, data);
    column_ = prompt_.size();
  } else if (tag.is("hop"_tas)) {
    hop(data);
  } else if (tag.is("nel"_tas) || tag.is("mor"_tas)) {
    end_line();
  } else if (tag.is("wyp"_tas)) {
    if (!row_) prompt_.clear();
    output_ += erase_line;
  } else if (tag.is("clr"_tas)) {
    if (has_cursor_model_) prompt_.clear();
    output_ += erase_screen;
    output_ += move_to(0, row_.value_or(rows_ - 1));
  } else if (tag.is("bel"_tas)) {
    output_ += '\a';
  }
}

void Screen::print(std::string_view text, std::string_view style) {
  if (is_interactive_) {
    if (row_) output_ += move_to(0, rows_ - 1);
    output_ += erase_line;
    is_stale_ = true;
  }
  output_ += styled(printable(text), is_interactive_ ? style : "");
  output_ += '\n';
}

void Screen::set_status(std::string_view text) {
  std::string status = printable(text);
  is_stale_ |= status != status_;
  status_ = std::move(status);
}

void Screen::leave() {
  set_status("");
  return_to_prompt();
  if (!prompt_.empty()) end_line();
}

std::string Screen::take_output() {
  if (std::exchange(is_stale_, false)) draw_prompt();
  return std::exchange(output_, {});
}

Screen::Glyphs Screen::read_text(Noun tag, Noun data) {
  Glyphs glyphs;
  const auto read_run = [&](Noun text, const std::string& style) {
    for (; text.is_cell(); text = text.tail()) {
      glyphs.push_back({to_u64(text.head()).value_or(replacement_character), style});
    }
  };
  if (!tag.is("klr"_tas)) {
    read_run(data, "");
    return glyphs;
  }
  for (; data.is_cell() && data.head().is_cell(); data = data.tail()) {
    read_run(data.head().tail(), style_parameters(data.head().head()));
  }
  return glyphs;
}

void Screen::write_glyphs(const Glyphs& glyphs, size_t begin, size_t end) {
  while (begin < end) {
    const std::string& style = glyphs[begin].style;
    std::string run;
    for (; begin < end && glyphs[begin].style == style; ++begin) {
      append_printable(run, glyphs[begin].code_point);
    }
    output_ += styled(run, style);
  }
}

// The cursor stays where it is.
void Screen::put(const Glyphs& glyphs) {
  if (row_) {
    output_ += move_to(column_, *row_);
    write_glyphs(glyphs, 0, std::min(glyphs.size(), columns_ - std::min(column_, columns_)));
    return;
  }
  prompt_.resize(std::max(prompt_.size(), column_ + glyphs.size()));
  std::copy(glyphs.begin(), glyphs.end(), prompt_.begin() + static_cast<ptrdiff_t>(column_));
}

void Screen::hop(Noun place) {
  column_ = below(place.is_cell() ? place.head() : place, columns_);
  if (place.is_atom()) return return_to_prompt();
  row_ = below(place.tail(), rows_);
  output_ += move_to(column_, *row_);
  if (row_ == rows_ - 1) row_.reset();
}

void Screen::return_to_prompt() {
  if (std::exchange(row_, std::nullopt)) output_ += move_to(0, rows_ - 1);
}

void Screen::end_line() {
  column_ = 0;
  if (row_) {
    if (++*row_ >= rows_ - 1) row_.reset();
  } else {
    output_ += erase_line;
    write_glyphs(prompt_, 0, prompt_.size());
    prompt_.clear();
  }
  output_ += "\r\n";
}

// The terminal knows how wide each character is, so it is left to remember the cursor's place.
// A prompt that wrapped could not be erased again.
void Screen::draw_prompt() {
  if (row_) output_ += move_to(0, rows_ - 1);
  output_ += erase_line;
  if (!prompt_.empty() || !status_.empty() || column_ != 0) {
    const size_t split = std::min(column_, prompt_.size());
    // The kernel takes each character for one column, so wide ones can push the cursor off the
    // edge.
    size_t first = split;
    drawn_column_ = column_ - split;
    while (first > 0 && drawn_column_ + width_of(prompt_[first - 1].code_point) < columns_) {
      drawn_column_ += width_of(prompt_[--first].code_point);
    }
    output_ += wrap_off;
    write_glyphs(prompt_, first, split);
    output_.append(column_ - split, ' ');
    if (split != prompt_.size() || !status_.empty()) {
      output_ += save_cursor;
      write_glyphs(prompt_, split, prompt_.size());
      output_ += status_;
      output_ += restore_cursor;
    }
    output_ += wrap_on;
  }
  if (row_) output_ += move_to(column_, *row_);
}

}  // namespace fief
