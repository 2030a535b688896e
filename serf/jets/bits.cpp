// Cutting, joining and measuring atoms.
#include <functional>
#include <optional>
#include <utility>

#include "serf/jets/blocks.hpp"

namespace fief::jets {
namespace {

constexpr Noun one = Noun::direct(1);

// A bloq, or [bloq step], as a number of bits.
struct Bite {
  static bool fits(Noun noun) { return noun.is_atom() || is_two_atoms(noun); }
  explicit Bite(Noun noun)
      : bits(noun.is_atom() ? Bloq(noun).bits(1)
                            : Bloq(noun.head()).bits(Count(noun.tail()).value)) {}

  uint64_t bits;
};

Noun shift_left(Heap& heap, Noun atom, uint64_t bits) {
  if (atom.is_zero() || bits == 0) return atom;
  const uint64_t length = bit_count(atom) + bits;
  if (length <= 128) return wide_atom(heap, low_wide(atom) << bits);
  AtomBuilder result(heap, length);
  result.put(bits, atom);
  return result.finish();
}

// The first `count` blocks of `atom`, in the opposite order.
Noun reverse(Heap& heap, Bloq bloq, uint64_t count, Noun atom) {
  const uint64_t present = std::min(count, bloq.blocks_in(atom));
  if (present == 0) return {};
  const uint64_t width = bloq.bits(1);
  if (count == 1) return slice(heap, atom, 0, width);
  if (width == 8) {
    return make_bytes(heap, count, [atom](std::span<uint8_t> to) { write_big_endian(atom, to); });
  }
  const AtomView view(atom);
  AtomBuilder result(heap, bloq.bits(count));
  for (uint64_t i = 0; i < present; ++i) {
    const uint64_t to = (count - 1 - i) * width;
    if (width < 64) {
      result.put_word(to, low_bits(view.data()[i * width / 64] >> (i * width % 64), width));
    } else {
      result.put(to, atom, width, i * width);
    }
  }
  return result.finish();
}

// The atom of a tape, or nothing if an item is not a byte above 0. Most joins are of this kind.
std::optional<Noun> join_tape(Heap& heap, Noun tape) {
  size_t count = 0;
  Noun rest = tape;
  for (; rest.is_cell(); rest = rest.tail(), ++count) {
    if (!rest.head().is_direct() || rest.head().value() - 1 >= UINT8_MAX) return std::nullopt;
  }
  if (!rest.is_zero()) return std::nullopt;
  return make_bytes(heap, count, [&tape](std::span<uint8_t> bytes) {
    for (uint8_t& byte : bytes) byte = std::exchange(tape, tape.tail()).head().value();
  });
}

constexpr std::string_view bites =
    "[0 0] [0 5] [3 0] [3 4660] [[0 3] 181] [[2 3] 11259375] [[3 2] 1311768467463790320] "
    "[6 340282366920938463463374607431768211451] [[0 67] 1000000000000000000000000000001]";
constexpr std::string_view blocks =
    "[0 0] [3 0] [0 1] [0 180] [2 4660] [3 255] [3 256] [3 1193046] [5 18446744073709551617] [7 9]";
constexpr std::string_view words = "0 1 2 12 255 256 18446744073709551616";

void add_slices(JetList& jets) {
  jets.add("one/two/bex", Intrinsic::bex, one_argument, "0 1 2 5 31 63 64 130",
           [](Heap& heap, Count a) { return shift_left(heap, one, a.value); });
  jets.add("one/two/lsh", Intrinsic::lsh, two_arguments, bites,
           [](Heap& heap, Bite a, Atom b) { return shift_left(heap, b, a.bits); });
  jets.add("one/two/rsh", Intrinsic::rsh, two_arguments, bites,
           [](Heap& heap, Bite a, Atom b) { return slice(heap, b, a.bits, endless); });
  jets.add("one/two/end", Intrinsic::end, two_arguments, bites,
           [](Heap& heap, Bite a, Atom b) { return slice(heap, b, 0, a.bits); });

  jets.add("one/two/cut", Intrinsic::cut, {12, 52, 53, 27},
           "[0 0 0 7] [0 1 3 181] [3 1 2 305419896] [3 9 2 77] [2 3 17 1000000000000000000000001]",
           [](Heap& heap, Bloq a, Count from, Count count, Atom d) {
             return slice(heap, d, a.bits(from.value), a.bits(count.value));
           });

  // Pieces of no bits never use the atom up.
  jets.add("one/two/rip", two_arguments, bites, [](Heap& heap, Bite a, Atom b) -> JetResult {
    if (a.bits == 0) return b.is_zero() ? JetResult(b) : JetResult::crash();
    return split(heap, b, a.bits);
  });

  jets.add("one/two/swp", two_arguments, blocks,
           [](Heap& heap, Bloq a, Atom b) { return reverse(heap, a, a.blocks_in(b), b); });
  jets.add(
      "one/two/rev", three_arguments,
      "[0 0 5] [0 8 13] [3 2 1193046] [3 4 4660] [3 3 0] [2 20 81985529216486895]",
      [](Heap& heap, Bloq a, Count count, Atom b) { return reverse(heap, a, count.value, b); });
}

void add_joins(JetList& jets) {
  jets.add("one/two/cat", three_arguments,
           "[0 0 0] [3 0 5] [3 5 0] [0 5 3] [3 256 7] [5 1 2] [6 18446744073709551616 3]",
           [](Heap& heap, Bloq a, Atom low, Atom high) -> Noun {
             if (high.is_zero()) return low;
             const uint64_t offset = a.bits(a.blocks_in(low));
             const uint64_t length = offset + bit_count(high);
             if (length < 64) return Noun::direct(low.value() | high.value() << offset);
             AtomBuilder result(heap, length);
             result.put(0, low);
             result.put(offset, high);
             return result.finish();
           });

  jets.add("one/two/can", two_arguments,
           "[3 0] [0 [3 5] [0 9] [2 7] 0] [3 [1 4660] [2 0] [9 77] [1 1] 0]",
           [](Heap& heap, Bloq a, Any list) { return join_sized(heap, a, list); });

  jets.add("one/two/rap", two_arguments, "[3 0] [0 5 0 2 1 0] [3 97 0 25185 1 0] [5 1 2 3 0]",
           [](Heap& heap, Bloq a, Any list) -> JetResult {
             if (const auto cord = a.value == 3 ? join_tape(heap, list) : std::nullopt)
               return *cord;
             return join(heap, list, [a](Noun item) -> std::optional<Piece> {
               if (item.is_cell()) return std::nullopt;
               return Piece{item, a.bits(a.blocks_in(item))};
             });
           });

  jets.add("one/two/rep", two_arguments,
           "[3 0] [0 1 0 3 1 0] [3 97 0 25185 1 0] [[0 3] 9 2 7 0] [[3 5] 1 2 3 0]",
           [](Heap& heap, Bite a, Any list) {
             return join(heap, list, [a](Noun item) -> std::optional<Piece> {
               if (item.is_cell()) return std::nullopt;
               return Piece{item, a.bits};
             });
           });

  jets.add("one/two/fil", three_arguments, "[3 0 5] [3 4 0] [3 3 4660] [0 70 1] [6 2 5]",
           [](Heap& heap, Bloq a, Count count, Atom whole) -> Noun {
             const Noun block = slice(heap, whole, 0, a.bits(1));
             if (block.is_zero() || count.value == 0) return {};
             AtomBuilder result(heap, a.bits(count.value - 1) + bit_count(block));
             for (uint64_t i = 0; i < count.value; ++i) result.put(a.bits(i), block);
             return result.finish();
           });

  jets.add("one/two/sew", {12, 52, 106, 107, 27},
           "[3 0 0 9 4660] [3 1 1 65535 305419896] [0 2 3 0 255] [3 9 2 7 1]",
           [](Heap& heap, Bloq a, Count from, Count count, Atom patch, Atom whole) {
             const uint64_t begin = a.bits(from.value);
             const uint64_t width = a.bits(count.value);
             const uint64_t used = std::min(width, bit_count(patch));
             AtomBuilder result(heap, std::max(bit_count(whole), used == 0 ? 0 : begin + used));
             result.put(0, whole, begin);
             result.put(begin, patch, width);
             result.put(begin + width, whole, endless, begin + width);
             return result.finish();
           });
}

void add_measures(JetList& jets) {
  jets.add("one/two/met", Intrinsic::met, two_arguments, blocks,
           [](Heap&, Bloq a, Atom b) { return Noun::direct(a.blocks_in(b)); });
  jets.add("one/two/xeb", one_argument, words,
           [](Heap&, Atom a) { return Noun::direct(bit_count(a)); });

  jets.add("one/two/clz", two_arguments, bites, [](Heap& heap, Bite a, Atom b) -> JetResult {
    if (a.bits == endless) return JetResult::decline();
    return Noun::direct(a.bits - bit_count(slice(heap, b, 0, a.bits)));
  });

  // How many blocks of the second size it takes to hold a bite.
  jets.add("one/two/rig", two_arguments, "[3 0] [[3 5] 3] [[3 5] 0] [[0 16] 3] [[0 17] 3]",
           [](Heap&, Any bite, Bloq b) -> JetResult {
             if (bite.is_atom()) return Noun{};
             if (!Bite::fits(bite) || Bite(bite).bits == endless) return JetResult::decline();
             return Noun::direct((Bite(bite).bits + b.bits(1) - 1) / b.bits(1));
           });

  jets.add("one/two/ctz", one_argument, words, [](Heap&, Atom a) {
    const AtomView view(a);
    for (size_t i = 0; i < view.size(); ++i) {
      if (view.data()[i] != 0) return Noun::direct(64 * i + std::countr_zero(view.data()[i]));
    }
    return Noun{};
  });

  jets.add("one/two/ham", one_argument, words, [](Heap&, Atom a) {
    const AtomView view(a);
    uint64_t count = 0;
    for (const uint64_t limb : view.limbs()) count += std::popcount(limb);
    return Noun::direct(count);
  });
}

void add_logic(JetList& jets) {
  constexpr std::string_view pairs =
      "[0 0] [0 5] [5 0] [12 10] [255 4660] [18446744073709551621 6]";
  jets.add("one/two/con", Intrinsic::con, two_arguments, pairs,
           [](Heap& heap, Atom a, Atom b) { return combine<std::bit_or<>>(heap, a, b); });
  jets.add("one/two/dis", Intrinsic::dis, two_arguments, pairs,
           [](Heap& heap, Atom a, Atom b) { return combine<std::bit_and<>>(heap, a, b); });
  jets.add("one/two/mix", Intrinsic::mix, two_arguments, pairs,
           [](Heap& heap, Atom a, Atom b) { return combine<std::bit_xor<>>(heap, a, b); });
}

}  // namespace

void add_bits(JetList& jets) {
  add_slices(jets);
  add_joins(jets);
  add_measures(jets);
  add_logic(jets);
}

}  // namespace fief::jets
