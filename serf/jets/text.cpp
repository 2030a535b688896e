// Cords, lines, numerals and the scrambling of ships' names.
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

std::string dotted(std::string text, std::string_view digits, size_t group) {
  for (size_t i = 0; i < digits.size(); ++i) {
    if (i > 0 && (digits.size() - i) % group == 0) text += '.';
    text += digits[i];
  }
  return text;
}

// The auras for which the Hoon divides the whole atom again for each group of digits.
std::optional<std::string> numeral(Noun aura, Noun atom) {
  if (aura.is("ud"_tas)) return dotted("", to_integer(atom).get_str(), 3);
  if (aura.is("ux"_tas)) return dotted("0x", digits_of(atom, 4), 4);
  if (aura.is("uv"_tas)) return dotted("0v", digits_of(atom, 5), 5);
  if (aura.is("uw"_tas)) return dotted("0w", digits_of(atom, 6), 5);
  return std::nullopt;
}

void add_numerals(JetList& jets) {
  constexpr std::string_view dimes =
      "[%ud 0] [%ud 1000020] [%ux 0] [%ux 720911] [%uv 1040187423] [%uw 270582939583]";
  jets.add("one/two/tri/qua/scot", two_arguments, dimes, [](Heap& heap, Atom aura, Atom atom) {
    const std::optional<std::string> text = numeral(aura, atom);
    return text ? heap.cord(*text) : JetResult::decline();
  });
  jets.add("one/two/tri/qua/scow", two_arguments, dimes, [](Heap& heap, Atom aura, Atom atom) {
    const std::optional<std::string> text = numeral(aura, atom);
    return text ? split(heap, heap.cord(*text), 8) : JetResult::decline();
  });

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
           [](Heap& heap, Atom cord) {
             const AtomView view(cord);
             ListBuilder lines(heap);
             for (std::string_view rest = view.bytes(); !rest.empty();) {
               const std::string_view line = rest.substr(0, rest.find('\n'));
               lines.add(heap.cord(line));
               rest.remove_prefix(std::min(line.size() + 1, rest.size()));
             }
             return lines.finish();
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
