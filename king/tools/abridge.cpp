#include "king/tools/abridge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/aura.hpp"
#include "common/printable.hpp"
#include "common/work_stack.hpp"
#include "king/knot.hpp"

namespace fief {
namespace {

// Shorter atoms and lists are more likely to be numbers than text.
constexpr size_t min_text_bytes = 3;

bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }
bool is_in_term(char letter) {
  return is_lower(letter) || (letter >= '0' && letter <= '9') || letter == '-';
}

// Nothing unless `bytes` is text. A character that is cut short at the end is allowed if `is_cut`.
std::optional<std::string> quoted(std::string_view bytes, char quote, bool is_cut) {
  std::string text(1, quote);
  while (!bytes.empty()) {
    const std::optional<char32_t> character = take_character(bytes);
    if (!character) return is_cut ? std::optional(text) : std::nullopt;
    if (*character == '\n' || *character == '\r' || *character == '\t') {
      text += fmt::format("\\{:02x}", static_cast<int>(*character));
      continue;
    }
    if (*character == static_cast<char32_t>(quote) || *character == '\\' ||
        (*character == '{' && quote == '"')) {
      text += '\\';
    }
    append_printable(text, *character);
    if (text.ends_with("\ufffd")) return std::nullopt;
  }
  return is_cut ? text : text + quote;
}

class Printer {
 public:
  explicit Printer(size_t width) : width_(width) {}

  Abridged print(Noun noun) {
    WorkStack<Noun> rests;  // What is left to print in each open bracket.
    while (!is_full()) {
      if (noun.is_atom()) {
        add_atom(noun);
      } else if (!add_tape(noun) && !add_path(noun)) {
        out_.text += '[';
        rests.push(noun.tail());
        noun = noun.head();
        continue;
      }
      // An atom in tail position closes a bracket.
      for (; !rests.empty() && rests.top().is_atom() && !is_full(); out_.text += ']') {
        out_.text += ' ';
        add_atom(rests.pop());
      }
      if (rests.empty() || is_full()) return finish(rests.empty());
      out_.text += ' ';
      noun = rests.top().head();
      rests.top() = rests.top().tail();
    }
    return finish(false);
  }

 private:
  [[nodiscard]] bool is_full() const { return is_cut_ || out_.text.size() >= width_; }
  [[nodiscard]] size_t room() const { return width_ - std::min(width_, out_.text.size()); }

  Abridged finish(bool has_ended) {
    if (is_cut_) out_.text.resize(cut_at_);
    if (is_cut_ || !has_ended) out_ = {out_.text + "...", false};
    return std::move(out_);
  }

  bool add_text(std::string_view bytes, char quote) {
    const bool is_cut = bytes.size() > std::max(room(), sizeof(uint64_t));
    const auto text = quoted(is_cut ? bytes.substr(0, room()) : bytes, quote, is_cut);
    if (!text) return false;
    out_.text += *text;
    is_cut_ = is_cut;
    cut_at_ = out_.text.size();
    return true;
  }

  void add_atom(Noun atom) {
    const AtomView view(atom);
    const std::string_view bytes = view.bytes();
    const bool may_be_text = bytes.size() >= min_text_bytes;
    if (may_be_text && bytes.size() <= std::max(room(), sizeof(uint64_t)) && is_lower(bytes[0]) &&
        std::ranges::all_of(bytes, is_in_term)) {
      out_.text.append("%").append(bytes);
    } else if (may_be_text && add_text(bytes, '\'')) {
      return;
    } else if (atom.is_direct()) {
      out_.text += format_ud(atom.value());
    } else if (2 * bytes.size() <= room()) {
      out_.text += fmt::format("{:#x}", view.limbs().back());
      for (size_t i = view.size() - 1; i-- > 0;)
        out_.text += fmt::format("{:016x}", view.data()[i]);
    } else {
      out_ = {out_.text + fmt::format("<{} bytes>", format_ud(bytes.size())), false};
    }
  }

  bool add_tape(Noun list) {
    std::string bytes;
    for (; list.is_cell() && bytes.size() <= room() + sizeof(uint64_t); list = list.tail()) {
      if (!list.head().is_direct() || list.head().value() > UINT8_MAX) return false;
      bytes += static_cast<char>(list.head().value());
    }
    return (list.is_cell() || list.is_zero()) && bytes.size() >= min_text_bytes &&
           add_text(bytes, '"');
  }

  bool add_path(Noun list) {
    std::string text;
    size_t count = 0;
    bool has_word = false;
    for (; list.is_cell(); list = list.tail(), ++count) {
      if (list.head().is_cell() || list.head().is_zero()) return false;
      const AtomView knot(list.head());
      const std::string_view bytes = knot.bytes();
      if (text.size() + bytes.size() >= room() || !is_knot(bytes)) {
        return false;
      }
      has_word |= bytes.size() >= min_text_bytes;
      text.append("/").append(bytes);
    }
    // [%tag ~] is a card far more often than it is a path.
    if (!list.is_zero() || !has_word || count < 2) return false;
    out_.text += text;
    return true;
  }

  size_t width_;
  Abridged out_;
  bool is_cut_ = false;  // In the middle of some text, which ends at `cut_at_`.
  size_t cut_at_ = 0;
};

}  // namespace

Abridged abridge(Noun noun, size_t width) { return Printer(width).print(noun); }

std::string knot_text(Noun knot, size_t width) {
  if (knot.is_zero()) return "$";
  if (knot.is_atom()) {
    const AtomView view(knot);
    if (view.bytes().size() <= width && is_knot(view.bytes())) return std::string(view.bytes());
  }
  return abridge(knot, width).text;
}

std::string wire_text(Noun wire, size_t width) {
  width = std::max<size_t>(width, 120);
  std::string text;
  for (; wire.is_cell() && text.size() < width; wire = wire.tail()) {
    text += "/" + knot_text(wire.head(), width - text.size());
  }
  if (!wire.is_zero()) return text + "...";
  return text.empty() ? "/" : text;
}

}  // namespace fief
