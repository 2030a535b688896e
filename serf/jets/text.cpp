// Cords, lines, numerals and the scrambling of ships' names.
#include <charconv>
#include <cstring>
#include <limits>
#include <utility>

#include "common/aura.hpp"
#include "common/digits.hpp"
#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"
#include "serf/jets/numbers.hpp"

namespace fief::jets {
namespace {

constexpr std::string_view alphabet =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-~";

// At least one digit, of `width` bits each.
std::string digits_of(Noun atom, uint64_t width) {
  const AtomView view(atom);
  std::string digits(std::max<uint64_t>(1, (view.bit_count() + width - 1) / width), '0');
  uint64_t from = width * digits.size();
  for (char& digit : digits)
    digit = alphabet[low_bits(word_at(view.limbs(), from -= width), width)];
  return digits;
}

Noun dotted(Heap& heap, std::string_view prefix, std::string_view digits, size_t group) {
  return make_bytes(heap, prefix.size() + dotted_size(digits, group), [&](std::span<uint8_t> text) {
    write_dotted(digits, group, std::ranges::copy(prefix, text.data()).out);
  });
}

Noun decimal(Heap& heap, Noun atom) {
  if (!atom.is_direct()) return dotted(heap, "", to_integer(atom).get_str(), 3);
  char digits[20];
  return dotted(heap, "", {digits, std::to_chars(digits, std::end(digits), atom.value()).ptr}, 3);
}

// The auras that are common, or for which the Hoon divides the whole atom for each group of digits.
std::optional<Noun> print(Heap& heap, Noun aura, Noun atom) {
  heap.need_room(8 * byte_count(atom));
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

std::optional<Noun> parse_ud(Heap& heap, std::string_view text) {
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
    atom = parse_ud(heap, text);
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

// Two digits for each of the low `count` bytes.
Noun print_hex(Heap& heap, uint64_t count, Noun atom) {
  return make_bytes(heap, 2 * count, [&](std::span<uint8_t> text) {
    uint8_t* to = text.data();
    stream_bytes(heap, atom, count, Order::high_first, [&to](const uint8_t* bytes, size_t size) {
      uint8_t* next = std::exchange(to, to + 2 * size);
      for (const uint8_t byte : std::span(bytes, size)) {
        *next++ = alphabet[byte / 16];
        *next++ = alphabet[byte % 16];
      }
    });
  });
}

// ~, or [~ byte-count atom].
Noun parse_hex(Heap& heap, std::string_view text) {
  static constexpr auto values = [] {
    std::array<uint8_t, 256> table{};
    table.fill(0xff);
    for (int digit = 0; digit < 16; ++digit) {
      table["0123456789abcdef"[digit]] = table["0123456789ABCDEF"[digit]] = digit;
    }
    return table;
  }();
  const size_t count = (text.size() + 1) / 2;
  uint8_t seen = 0;
  const auto take_last = [&]() -> uint8_t {
    if (text.empty()) return 0;
    const uint8_t value = values[static_cast<uint8_t>(text.back())];
    text.remove_suffix(1);
    seen |= value;
    return value;
  };
  const Noun atom = make_bytes(heap, count, [&](std::span<uint8_t> bytes) {
    for (uint8_t& byte : bytes) {
      const uint8_t low = take_last();
      byte = take_last() << 4 | low;
    }
  });
  return seen < 16 ? heap.tuple(0, count, atom) : Noun{};
}

// The place of a syllable in one of the tables that the `po` core holds, as a unit.
Noun find_syllable(Heap& heap, Noun table, Noun syllable) {
  constexpr size_t size = 3;
  if (byte_count(syllable) > size) return {};
  const PaddedBytes all(heap, table, 256 * size);
  const PaddedBytes wanted(heap, syllable, size);
  for (size_t at = 0; at < all.size(); at += size) {
    if (std::memcmp(all.data() + at, wanted.data(), size) == 0) return heap.tuple(0, at / size);
  }
  return {};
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

  jets.add("one/two/tri/qua/pen/hex/mimes/base16/en", two_arguments, "[0 0] [3 2748] [1 2748]",
           [](Heap& heap, Count length, Atom atom) { return print_hex(heap, length.value, atom); });
  jets.add("one/two/tri/qua/pen/hex/mimes/base16/de", one_argument, "0 '00aB' 'f01' 'fg'",
           [](Heap& heap, Atom cord) -> Noun { return parse_hex(heap, AtomView(cord).bytes()); });
}

}  // namespace

void add_text(JetList& jets) {
  add_numerals(jets);

  jets.add("one/two/tri/qua/trip", one_argument, "0 'a' 'more than eight bytes' 6422625",
           [](Heap& heap, Atom cord) { return split(heap, cord, 8); });

  // The Hoon gives an empty last line after a final newline, which no ship has ever seen.
  jets.add("one/two/tri/qua/pen/hex/leer", one_argument, "'a' 6425185 1644825185 24842",
           [](Heap& heap, Atom cord) { return lines_of(heap, AtomView(cord).bytes()); })
      .departure = "the text is empty or ends in a newline";
  // An older form of the same, which keeps that line.
  jets.add("one/two/tri/qua/pen/hex/lore", one_argument, "0 'a' 2657 6425185",
           [](Heap& heap, Atom cord) -> JetResult {
             const AtomView view(cord);
             if (view.bytes().find('\0') != std::string_view::npos) return JetResult::decline();
             return lines_of(heap, std::string(view.bytes()) + '\n');
           });
  jets.add("one/two/tri/qua/pen/hex/lune", one_argument, "0 10 'a' 174197345 680202",
           [](Heap& heap, Atom cord) -> JetResult {
             const AtomView view(cord);
             if (cord.is_zero() || view.bytes().ends_with('\n'))
               return lines_of(heap, view.bytes());
             return JetResult::crash("noeol"_tas);
           });

  for (const auto& [name, table] : {std::pair{"ins", uint64_t{60}}, {"ind", 61}}) {
    jets.add(std::string("one/two/tri/qua/po/") + name, {table, 6},
             "['abcdef' 'def'] ['abcdef' 'bcd'] ['abcabc' 'abc'] ['abcdef' 'abcd']",
             [](Heap& heap, Atom all, Atom one) { return find_syllable(heap, all, one); });
  }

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
