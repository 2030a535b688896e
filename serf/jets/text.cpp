// Cords, lines, numerals and the scrambling of ships' names.
#include <charconv>
#include <limits>

#include "common/aura.hpp"
#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"
#include "serf/jets/numbers.hpp"

namespace fief::jets {
namespace {

// At least `count` digits of `width` bits each.
std::string digits_of(Noun atom, uint64_t width, uint64_t count = 1) {
  constexpr std::string_view alphabet =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-~";
  const AtomView view(atom);
  std::string digits(std::max(count, (view.bit_count() + width - 1) / width), '0');
  uint64_t from = width * digits.size();
  for (char& digit : digits)
    digit = alphabet[low_bits(word_at(view.limbs(), from -= width), width)];
  return digits;
}

// Puts a dot before each full group of digits but the first.
Noun dotted(Heap& heap, std::string_view prefix, std::string_view digits, size_t group) {
  const size_t size = prefix.size() + digits.size() + (digits.size() - 1) / group;
  const std::span<uint64_t> room = heap.begin_atom(size / 8 + 1);
  room.back() = 0;
  char* to = std::ranges::copy(prefix, reinterpret_cast<char*>(room.data())).out;
  size_t left = (digits.size() - 1) % group + 1;
  for (const char digit : digits) {
    if (left == 0) {
      *to++ = '.';
      left = group;
    }
    *to++ = digit;
    --left;
  }
  return heap.finish_atom(room);
}

Noun decimal(Heap& heap, Noun atom) {
  if (!atom.is_direct()) return dotted(heap, "", to_integer(atom).get_str(), 3);
  char digits[20];
  return dotted(heap, "", {digits, std::to_chars(digits, std::end(digits), atom.value()).ptr}, 3);
}

// The auras that are common, or for which the Hoon divides the whole atom for each group of digits.
std::optional<Noun> print(Heap& heap, Noun aura, Noun atom) {
  // +scot drops zero bytes, and +scow does not.
  if (aura.is("tas"_tas) && AtomView(atom).bytes().find('\0') == std::string_view::npos)
    return atom;
  if (aura.is("ud"_tas)) return decimal(heap, atom);
  if (aura.is("ux"_tas)) return dotted(heap, "0x", digits_of(atom, 4), 4);
  if (aura.is("uv"_tas)) return dotted(heap, "0v", digits_of(atom, 5), 5);
  if (aura.is("uw"_tas)) return dotted(heap, "0w", digits_of(atom, 6), 5);
  return std::nullopt;
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }

bool is_term(std::string_view text) {
  return !text.empty() && is_lower(text[0]) && std::ranges::all_of(text, [](char letter) {
    return is_lower(letter) || is_digit(letter) || letter == '-';
  });
}

std::optional<Noun> parse_decimal(Heap& heap, std::string_view text) {
  if (text.size() % 4 == 0 || (text[0] == '0' && text.size() > 1)) return std::nullopt;
  uint64_t value = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_dot = (text.size() - i) % 4 == 0;
    if (is_dot ? text[i] != '.' : !is_digit(text[i])) return std::nullopt;
    if (!is_dot) value = 10 * value + (text[i] - '0');
  }
  if (text.size() - text.size() / 4 <= std::numeric_limits<uint64_t>::digits10)
    return heap.atom(value);
  std::string digits(text);
  std::erase(digits, '.');
  return from_integer(heap, mpz_class(digits, 10));
}

JetResult parse(Heap& heap, Noun aura, Noun cord) {
  const AtomView view(cord);
  const std::string_view text = view.bytes();
  std::optional<Noun> atom;
  if (aura.is("ud"_tas)) {
    atom = parse_decimal(heap, text);
  } else if (aura.is("tas"_tas)) {
    if (is_term(text)) atom = cord;
  } else if (aura.is("p"_tas)) {
    if (text.starts_with('~')) atom = parse_ship(heap, text);
  } else {
    return JetResult::decline();
  }
  if (atom) return heap.cell({}, *atom);
  // The Hoon allows a gap or a comment between groups of digits or syllables.
  return text.find_first_of(" \n:") == std::string_view::npos ? Noun{} : JetResult::decline();
}

Noun lines_of(Heap& heap, std::string_view text) {
  ListBuilder lines(heap);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.add(heap.cord(line));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines.finish();
}

void add_numerals(JetList& jets) {
  constexpr std::string_view dimes =
      "[%ud 0] [%ud 1000020] [%ux 0] [%ux 720911] [%uv 1040187423] [%uw 270582939583] [%tas %a]";
  jets.add("one/two/tri/qua/scot", two_arguments, dimes, [](Heap& heap, Atom aura, Atom atom) {
    const std::optional<Noun> text = print(heap, aura, atom);
    return text ? *text : JetResult::decline();
  });
  jets.add("one/two/tri/qua/scow", two_arguments, dimes, [](Heap& heap, Atom aura, Atom atom) {
    const std::optional<Noun> text = print(heap, aura, atom);
    return text ? split(heap, *text, 8) : JetResult::decline();
  });
  jets.add("one/two/tri/qua/slaw", two_arguments,
           "[%ud '0'] [%ud '1.020'] [%ud '1020'] [%tas 'a-1'] [%tas '1'] [%p '~nec'] [%p 'nec']",
           [](Heap& heap, Atom aura, Atom cord) { return parse(heap, aura, cord); });

  jets.add(
      "one/two/tri/qua/pen/hex/mimes/base16/en", two_arguments, "[0 0] [3 2748] [1 2748]",
      [](Heap& heap, Count length, Atom atom) -> JetResult {
        if (length.value > Heap::max_atom_limbs) return JetResult::decline();
        return heap.cord(digits_of(slice(heap, atom, 0, 8 * length.value), 4, 2 * length.value));
      });
  jets.add("one/two/tri/qua/pen/hex/mimes/base16/de", one_argument, "0 '00aB' 'f01' 'fg'",
           [](Heap& heap, Atom cord) -> Noun {
             const std::string digits(AtomView(cord).bytes());
             if (digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) return {};
             return heap.tuple(0, (digits.size() + 1) / 2,
                               from_integer(heap, mpz_class("0" + digits, 16)));
           });
}

}  // namespace

void add_text(JetList& jets) {
  add_numerals(jets);

  jets.add("one/two/tri/qua/trip", one_argument, "0 'a' 'more than eight bytes' 6422625",
           [](Heap& heap, Atom cord) { return split(heap, cord, 8); });

  // The Hoon gives an empty last line after a final newline, which no ship has ever seen.
  jets.add("one/two/tri/qua/pen/hex/leer", one_argument, "'a' 6425185 1644825185 24842",
           [](Heap& heap, Atom cord) { return lines_of(heap, AtomView(cord).bytes()); });
  jets.add("one/two/tri/qua/pen/hex/lune", one_argument, "0 10 'a' 174197345 680202",
           [](Heap& heap, Atom cord) -> JetResult {
             const AtomView view(cord);
             if (cord.is_zero() || view.bytes().ends_with('\n'))
               return lines_of(heap, view.bytes());
             return JetResult::crash("noeol"_tas);
           });

  constexpr std::string_view ships = "0 65535 65536 4294967295 4295032839 18446744073709551616";
  jets.add("one/two/tri/ob/fein", one_argument, ships, [](Heap& heap, Atom ship) -> Noun {
    const std::optional<uint64_t> number = to_u64(ship);
    return number ? heap.atom(scramble_ship(*number)) : ship;
  });
  jets.add("one/two/tri/ob/fynd", one_argument, ships, [](Heap& heap, Atom name) -> Noun {
    const std::optional<uint64_t> number = to_u64(name);
    return number ? heap.atom(unscramble_ship(*number)) : name;
  });
}

}  // namespace fief::jets
