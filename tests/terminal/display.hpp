// What a person would see: enough of a terminal emulator for the sequences that the king sends.
// It has no right edge, and rows are counted from the first line ever shown.
#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "common/printable.hpp"

namespace fief::test {

class Display {
 public:
  void feed(std::string_view bytes) {
    while (!bytes.empty()) {
      pending_ += bytes.front();
      bytes.remove_prefix(1);
      if (pending_[0] == '\033' ? obey_sequence() : show_character()) pending_.clear();
    }
  }

  [[nodiscard]] size_t column() const { return column_; }

  [[nodiscard]] std::vector<std::string> lines() const {
    std::vector<std::string> lines;
    for (const auto& row : rows_) {
      lines.emplace_back();
      for (const char32_t character : row) append_printable(lines.back(), character);
    }
    return lines;
  }

 private:
  // Each of these gives false if it needs more bytes.
  bool show_character() {
    std::string_view bytes = pending_;
    const auto character = take_character(bytes);
    if (!character) return false;
    if (*character == U'\r' || *character == U'\n') {
      move(0, row_ + (*character == U'\n' ? 1 : 0));
    } else if (*character != U'\a') {
      rows_[row_].resize(std::max(rows_[row_].size(), column_ + 1), ' ');
      rows_[row_][column_++] = *character;
    }
    return true;
  }

  bool obey_sequence() {
    if (pending_ == "\0337") {
      saved_column_ = column_;
    } else if (pending_ == "\0338") {
      column_ = saved_column_;
    } else if (pending_.size() < 3 || pending_.back() < '@') {
      return false;
    } else if (pending_.back() == 'K') {
      rows_[row_].resize(std::min(rows_[row_].size(), column_));
    } else if (pending_.back() == 'J') {
      rows_.assign(row_ + 1, {});
    } else if (pending_.back() == 'H') {
      size_t row = 1;
      size_t column = 1;
      std::sscanf(pending_.c_str(), "\033[%zu;%zu", &row, &column);
      move(column - 1, row - 1);
    }
    return true;
  }

  void move(size_t column, size_t row) {
    column_ = column;
    row_ = row;
    rows_.resize(std::max(rows_.size(), row + 1));
  }

  std::vector<std::u32string> rows_{1};
  size_t row_ = 0;
  size_t column_ = 0;
  size_t saved_column_ = 0;
  std::string pending_;
};

}  // namespace fief::test
