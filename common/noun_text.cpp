#include "common/noun_text.hpp"

#include <fmt/core.h>
#include <gmp.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <vector>

#include "common/aura.hpp"
#include "common/error.hpp"
#include "common/noun_numbering.hpp"
#include "common/work_stack.hpp"

namespace fief {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_hex(char c) { return std::isxdigit(static_cast<uint8_t>(c)) != 0; }
bool is_space(char c) { return std::isspace(static_cast<uint8_t>(c)) != 0; }
bool is_in_term(char c) { return is_lower(c) || is_digit(c) || c == '-'; }
bool is_in_knot(char c) { return is_in_term(c) || c == '.' || c == '_' || c == '~'; }

class Parser {
 public:
  Parser(Heap& heap, std::string_view text) : heap_(heap), text_(without_bom(text)) {}

  Noun parse() {
    do {
      take_while(is_space);
      const size_t start = at_;
      if (take("[") || take("~[")) {
        open_.push_back({start, parts_.size()});
        continue;
      }
      parts_.push_back(!open_.empty() && take("]") ? close() : literal());
      if (const char next = peek(); at_ < text_.size() && !is_space(next) && next != '[' &&
                                    next != ']' && text_[at_ - 1] != ']') {
        unexpected();
      }
    } while (!open_.empty());
    take_while(is_space);
    if (at_ < text_.size()) fail(at_, "more text follows the noun");
    return parts_.back();
  }

 private:
  struct Open {
    size_t at;
    size_t first_part;
  };

  [[noreturn]] void fail(size_t at, std::string_view problem) const {
    const std::string_view before = text_.substr(0, at);
    throw Error(fmt::format("line {}, column {}: {}", 1 + std::ranges::count(before, '\n'),
                            at - before.rfind('\n'), problem));
  }

  [[noreturn]] void unexpected() const {
    if (at_ == text_.size()) {
      if (open_.empty()) fail(at_, "expected a noun, but the text ends");
      fail(open_.back().at, "this bracket is never closed");
    }
    const auto byte = static_cast<uint8_t>(peek());
    fail(at_, std::isprint(byte) != 0 ? fmt::format("unexpected '{}'", peek())
                                      : fmt::format("unexpected byte {:#04x}", byte));
  }

  [[nodiscard]] char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

  bool take(std::string_view prefix) {
    if (!text_.substr(at_).starts_with(prefix)) return false;
    at_ += prefix.size();
    return true;
  }

  std::string_view take_while(bool (*accept)(char)) {
    const size_t start = at_;
    while (accept(peek())) ++at_;
    return text_.substr(start, at_ - start);
  }

  Noun close() {
    const Open open = open_.back();
    open_.pop_back();
    if (parts_.size() == open.first_part) fail(open.at, "there is nothing in these brackets");
    if (text_[open.at] == '~') parts_.emplace_back();
    Noun noun = parts_.back();
    for (size_t i = parts_.size() - 1; i-- > open.first_part;) noun = heap_.cell(parts_[i], noun);
    parts_.resize(open.first_part);
    return noun;
  }

  Noun literal() {
    if (take("%.y") || take("%&") || take("&")) return Noun::loobean(true);
    if (take("%.n") || take("%|") || take("|")) return Noun::loobean(false);
    if (take("%$")) return {};
    if (take("%") && is_lower(peek())) return heap_.cord(take_while(is_in_term));
    if (take("0x")) return number(16, is_hex, 4);
    if (is_digit(peek())) return number(10, is_digit, 3);
    if (peek() == '\'') return heap_.cord(quoted());
    if (peek() == '"') return tape();
    if (peek() == '/') return path();
    if (take("~.")) return heap_.cord(take_while(is_in_knot));
    if (take("~")) return is_lower(peek()) ? ship() : Noun{};
    unexpected();
  }

  Noun number(int base, bool (*is_base_digit)(char), size_t group_size) {
    const size_t start = at_;
    std::string digits(take_while(is_base_digit));
    if (digits.empty()) unexpected();
    const bool may_have_dots = digits.size() <= group_size;
    while (take(".")) {
      const std::string_view group = take_while(is_base_digit);
      if (!may_have_dots || group.size() != group_size) {
        fail(start, fmt::format("the dots in this number must be {} digits apart", group_size));
      }
      digits += group;
    }
    uint64_t value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value, base).ec ==
        std::errc{}) {
      return heap_.atom(value);
    }
    std::vector<uint8_t> values(digits.size());
    std::ranges::transform(digits, values.begin(),
                           [](char c) { return is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10; });
    const std::span<uint64_t> limbs = heap_.begin_atom(values.size() / 16 + 2);
    return heap_.finish_atom(
        limbs.first(mpn_set_str(limbs.data(), values.data(), values.size(), base)));
  }

  // The escapes are Hoon's: a backslash, then the quote, a backslash or two hex digits.
  std::string quoted() {
    const size_t start = at_;
    const char quote = text_[at_++];
    std::string bytes;
    for (;;) {
      if (at_ == text_.size()) fail(start, "this quote is never closed");
      if (take("\r\n")) --at_;
      const char next = text_[at_++];
      if (next == quote) return bytes;
      if (next == '{' && quote == '"') fail(at_ - 1, "write \\{ for a brace in a tape");
      bytes += next == '\\' ? escaped(quote) : next;
    }
  }

  char escaped(char quote) {
    if (peek() == quote || peek() == '\\' || (peek() == '{' && quote == '"')) return text_[at_++];
    const std::string_view digits = text_.substr(at_, 2);
    if (std::ranges::count_if(digits, is_hex) != 2) fail(at_ - 1, "unknown escape");
    uint8_t byte = 0;
    std::from_chars(digits.begin(), digits.end(), byte, 16);
    at_ += 2;
    return static_cast<char>(byte);
  }

  Noun tape() {
    std::vector<Noun> bytes;
    for (const char byte : quoted()) bytes.push_back(Noun::direct(static_cast<uint8_t>(byte)));
    return heap_.list(bytes);
  }

  Noun path() {
    std::vector<Noun> knots;
    while (take("/")) {
      knots.push_back(heap_.cord(peek() == '\'' ? quoted()
                                 : take("$")    ? std::string()
                                                : std::string(take_while(is_in_knot))));
    }
    // A lone slash is the empty path.
    return knots.size() == 1 && text_[at_ - 1] == '/' ? Noun{} : heap_.list(knots);
  }

  Noun ship() {
    const size_t start = at_ - 1;
    const std::optional<Noun> ship = parse_ship(heap_, take_while(is_in_term));
    if (!ship) fail(start, "not the name of a ship");
    return *ship;
  }

  Heap& heap_;
  std::string_view text_;
  size_t at_ = 0;
  std::vector<Open> open_;
  std::vector<Noun> parts_;  // Those of all the open brackets.
};

void append_digits(std::string& out, Noun atom, int base) {
  if (atom.is_direct()) {
    char digits[20];
    out.append(digits, std::to_chars(digits, std::end(digits), atom.value(), base).ptr);
    return;
  }
  const AtomView view(atom);
  mpz_t number;
  mpz_roinit_n(number, view.data(), static_cast<mp_size_t>(view.size()));
  const size_t start = out.size();
  out.resize(start + mpz_sizeinbase(number, base) + 2);
  out.resize(start + std::strlen(mpz_get_str(&out[start], base, number)));
}

void append_untyped(std::string& out, Noun atom) {
  const AtomView view(atom);
  const std::string_view bytes = view.bytes();
  if (bytes.size() <= 2) {
    append_digits(out, atom, 10);
  } else if (std::ranges::all_of(bytes, is_in_term) && !is_digit(bytes.front()) &&
             !is_digit(bytes.back())) {
    out.append("%").append(bytes);
  } else if (std::ranges::all_of(bytes, [](uint8_t byte) { return byte >= 32 && byte < 128; })) {
    out.append("'").append(bytes).append("'");
  } else {
    out += "0x";
    append_digits(out, atom, 16);
  }
}

void check_text_size(size_t size) {
  if (size > max_noun_text_bytes) {
    throw Error("the noun's text would be over 1 GiB; take it as a jam, or ask for a part of it");
  }
}

// Refuses a noun whose text must be too large, in time that follows its size in memory.
void check_least_text_size(Noun noun) {
  AddressNumbers cell_sizes;  // 0 until known.
  const auto size_of = [&](Noun part) -> size_t {
    return part.is_cell() ? cell_sizes[part] : std::max<size_t>(1, AtomView(part).bytes().size());
  };
  WorkStack<Noun> open;
  if (noun.is_cell()) open.push(noun);
  while (!open.empty()) {
    const Noun cell = open.top();
    const size_t head = size_of(cell.head());
    const size_t tail = size_of(cell.tail());
    if (head == 0 || tail == 0) {
      open.push(head == 0 ? cell.head() : cell.tail());
    } else {
      const size_t size = head + 1 + tail + (cell.head().is_cell() ? 2 : 0);
      check_text_size(size);
      cell_sizes[open.pop()] = size;
    }
  }
}

std::string to_text_with(Noun noun, void (*append_atom)(std::string&, Noun)) {
  check_least_text_size(noun);
  std::string out;
  WorkStack<Noun> rests;  // What is left to print in each open bracket.
  for (;;) {
    for (; noun.is_cell(); noun = noun.head()) {
      out += '[';
      rests.push(noun.tail());
    }
    append_atom(out, noun);
    while (!rests.empty() && rests.top().is_atom()) {
      out += ' ';
      append_atom(out, rests.pop());
      out += ']';
      check_text_size(out.size());
    }
    if (rests.empty()) return out;
    check_text_size(out.size());
    out += ' ';
    noun = rests.top().head();
    rests.top() = rests.top().tail();
  }
}

}  // namespace

std::string_view without_bom(std::string_view text) {
  constexpr std::string_view bom = "\xef\xbb\xbf";
  return text.substr(text.starts_with(bom) ? bom.size() : 0);
}

Noun parse_noun(Heap& heap, std::string_view text) { return Parser(heap, text).parse(); }

std::string decimal_text(Noun noun) {
  return to_text_with(noun, [](std::string& out, Noun atom) { append_digits(out, atom, 10); });
}

std::string untyped_text(Noun noun) { return to_text_with(noun, append_untyped); }

}  // namespace fief
