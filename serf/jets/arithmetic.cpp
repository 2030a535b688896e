// Arithmetic and tree addressing. The Hoon counts in unary, so its probes stay small wherever it
// would have to count.
#include <gmp.h>

#include <new>

#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"
#include "serf/jets/numbers.hpp"

namespace fief::jets {
namespace {

constexpr Noun one = Noun::direct(1);

mp_size_t size_of(const AtomView& view) { return static_cast<mp_size_t>(view.size()); }
size_t limb_count(Noun atom) { return atom.is_direct() ? 1 : atom.big()->size; }

// GMP stops the process if it cannot have its scratch, which is a few times its operands' size.
void need_scratch(Heap& heap, size_t limbs) { heap.need_room(3 * sizeof(uint64_t) * limbs); }

Noun sum(Heap& heap, Noun a, Noun b) {
  if (both_direct(a, b)) return heap.atom(a.value() + b.value());
  if (limb_count(a) < limb_count(b) || a.is_zero()) std::swap(a, b);
  if (b.is_zero()) return a;
  if (limb_count(a) == 1) return wide_atom(heap, low_wide(a) + low_wide(b));
  const AtomView longer(a);
  const AtomView shorter(b);
  const std::span<uint64_t> room = heap.begin_atom(longer.size() + 1);
  room.back() =
      mpn_add(room.data(), longer.data(), size_of(longer), shorter.data(), size_of(shorter));
  return heap.finish_atom(room);
}

// Requires a >= b.
Noun difference(Heap& heap, Noun a, Noun b) {
  if (limb_count(a) <= 2) return wide_atom(heap, low_wide(a) - low_wide(b));
  const AtomView larger(a);
  const AtomView smaller(b);
  const std::span<uint64_t> room = heap.begin_atom(larger.size());
  mpn_sub(room.data(), larger.data(), size_of(larger), smaller.data(), size_of(smaller));
  return heap.finish_atom(room);
}

Noun product(Heap& heap, Noun a, Noun b) {
  if (limb_count(a) < limb_count(b)) std::swap(a, b);
  if (limb_count(a) == 1) return wide_atom(heap, low_wide(a) * static_cast<uint64_t>(low_wide(b)));
  if (b.is_zero()) return b;
  const AtomView longer(a);
  const AtomView shorter(b);
  need_scratch(heap, 2 * shorter.size());
  const std::span<uint64_t> room = heap.begin_atom(longer.size() + shorter.size());
  if (a.is(b)) {
    mpn_sqr(room.data(), longer.data(), size_of(longer));
  } else {
    mpn_mul(room.data(), longer.data(), size_of(longer), shorter.data(), size_of(shorter));
  }
  return heap.finish_atom(room);
}

enum class Wanted : uint8_t { quotient, remainder, both };

template <Wanted wanted>
JetResult divide(Heap& heap, Noun a, Noun b) {
  const auto answer = [&heap](Noun quotient, Noun remainder) {
    if (wanted == Wanted::both) return heap.cell(quotient, remainder);
    return wanted == Wanted::quotient ? quotient : remainder;
  };
  if (b.is_zero()) return JetResult::crash(heap.cord("divide-by-zero"));
  if (both_direct(a, b)) {
    return answer(Noun::direct(a.value() / b.value()), Noun::direct(a.value() % b.value()));
  }
  if (limb_count(a) < limb_count(b)) return answer({}, a);
  if (limb_count(a) <= 2) {
    const Wide quotient = low_wide(a) / low_wide(b);
    const Wide remainder = low_wide(a) - quotient * low_wide(b);
    return answer(wanted == Wanted::remainder ? Noun{} : wide_atom(heap, quotient),
                  wanted == Wanted::quotient ? Noun{} : wide_atom(heap, remainder));
  }
  const AtomView dividend(a);
  const AtomView divisor(b);
  if (wanted == Wanted::remainder && divisor.size() == 1) {
    return heap.atom(mpn_mod_1(dividend.data(), size_of(dividend), divisor.data()[0]));
  }
  need_scratch(heap, divisor.size());
  // Only this interface can skip the remainder, which repays a copy if the divisor is long.
  if (wanted == Wanted::quotient && divisor.size() > 16) {
    need_scratch(heap, dividend.size());
    return from_integer(heap, to_integer(a) / to_integer(b));
  }
  const std::span<uint64_t> quotient = heap.begin_atom(dividend.size() - divisor.size() + 1);
  const std::span<uint64_t> remainder = heap.begin_atom(divisor.size());
  mpn_tdiv_qr(quotient.data(), remainder.data(), 0, dividend.data(), size_of(dividend),
              divisor.data(), size_of(divisor));
  return answer(heap.finish_atom(quotient), heap.finish_atom(remainder));
}

Noun power(Heap& heap, Noun base, uint64_t exponent) {
  if (exponent == 0) return one;
  if (bit_count(base) <= 1) return base;
  if (Wide{bit_count(base) - 1} * exponent > Wide{64} * Heap::max_atom_limbs) {
    throw std::bad_alloc();
  }
  need_scratch(heap, (bit_count(base) - 1) * exponent / 64);
  Noun result = base;
  for (uint64_t bit = std::bit_floor(exponent) >> 1; bit != 0; bit >>= 1) {
    result = product(heap, result, result);
    if ((exponent & bit) != 0) result = product(heap, result, base);
  }
  return result;
}

Noun root_and_remainder(Heap& heap, Noun square) {
  if (square.is_zero()) return heap.cell({}, {});
  const AtomView view(square);
  need_scratch(heap, view.size());
  const std::span<uint64_t> root = heap.begin_atom((view.size() + 1) / 2);
  const std::span<uint64_t> rest = heap.begin_atom(view.size());
  const mp_size_t rest_size = mpn_sqrtrem(root.data(), rest.data(), view.data(), size_of(view));
  const Noun remainder = heap.finish_atom(rest.first(rest_size));
  return heap.cell(heap.finish_atom(root), remainder);
}

// The axis `top`, followed by the last `depth` steps of `steps`.
Noun extend_axis(Heap& heap, Noun top, Noun steps, uint64_t depth) {
  const uint64_t length = bit_count(top) + depth;
  // The compiler's axes often outgrow one word, and seldom two.
  if (length <= 128) {
    return wide_atom(heap, low_wide(top) << depth | (low_wide(steps) & ((Wide{1} << depth) - 1)));
  }
  AtomBuilder axis(heap, length);
  axis.put(0, steps, depth);
  axis.put(depth, top);
  return axis.finish();
}

void add_operations(JetList& jets) {
  // Counting up to a cell never ends, which in Nock is a crash.
  jets.add("one/dec", Intrinsic::dec, one_argument, "0 1 2 3 10 256 1000",
           [](Heap& heap, Any a) -> JetResult {
             if (a.is_zero()) return JetResult::crash(heap.cord("decrement-underflow"));
             return a.is_cell() ? JetResult::crash() : difference(heap, a, one);
           });

  jets.add("one/add", Intrinsic::add, two_arguments,
           "[0 0] [0 7] [7 0] [2 3] [41 17] [3 9223372036854775806] [5 18446744073709551614]",
           [](Heap& heap, Atom a, Atom b) { return sum(heap, a, b); });

  jets.add("one/sub", Intrinsic::sub, two_arguments,
           "[0 0] [7 0] [5 2] [9 9] [0 1] [3 4] [60 17] [18446744073709551616 0]",
           [](Heap& heap, Any a, Any b) -> JetResult {
             if (b.is_zero()) return a;
             if (a.is_cell() || b.is_cell()) return JetResult::crash();
             if (compare(a, b) < 0) return JetResult::crash(heap.cord("subtract-underflow"));
             return difference(heap, a, b);
           });

  jets.add("one/mul", Intrinsic::mul, two_arguments,
           "[0 0] [0 5] [5 0] [1 9] [6 7] [13 11] [3 18446744073709551615]",
           [](Heap& heap, Atom a, Atom b) { return product(heap, a, b); });

  constexpr std::string_view divisions =
      "[0 0] [5 0] [0 3] [2 3] [6 3] [7 2] [9 1] [100 7] "
      "[100000000000000000000 30000000000000000000]";
  jets.add("one/div", Intrinsic::div, two_arguments, divisions,
           [](Heap& heap, Atom a, Atom b) { return divide<Wanted::quotient>(heap, a, b); });
  jets.add("one/mod", Intrinsic::mod, two_arguments, divisions,
           [](Heap& heap, Atom a, Atom b) { return divide<Wanted::remainder>(heap, a, b); });
  jets.add("one/dvr", two_arguments, divisions,
           [](Heap& heap, Atom a, Atom b) { return divide<Wanted::both>(heap, a, b); });

  jets.add("one/two/pow", two_arguments, "[0 0] [0 3] [5 0] [1 9] [7 1] [2 64] [3 5] [10 41]",
           [](Heap& heap, Atom a, Count b) { return power(heap, a, b.value); });

  jets.add("one/two/sqt", one_argument, "0 1 2 3 4 99 144 100000000000000000000000007",
           [](Heap& heap, Atom a) { return root_and_remainder(heap, a); });
}

void add_comparisons(JetList& jets) {
  constexpr std::string_view pairs = "[0 0] [0 1] [1 0] [4 4] [4 5] [5 4] [3 40] [40 3]";
  jets.add("one/lth", Intrinsic::lth, two_arguments, pairs,
           [](Heap&, Atom a, Atom b) { return Noun::loobean(compare(a, b) < 0); });
  jets.add("one/lte", Intrinsic::lte, two_arguments, pairs,
           [](Heap&, Atom a, Atom b) { return Noun::loobean(compare(a, b) <= 0); });
  jets.add("one/gth", Intrinsic::gth, two_arguments, pairs,
           [](Heap&, Atom a, Atom b) { return Noun::loobean(compare(a, b) > 0); });
  jets.add("one/gte", Intrinsic::gte, two_arguments, pairs,
           [](Heap&, Atom a, Atom b) { return Noun::loobean(compare(a, b) >= 0); });
}

void add_axes(JetList& jets) {
  constexpr std::string_view axes = "0 1 2 3 4 5 6 7 12 27 1000 27670116110564327429";
  jets.add("one/cap", Intrinsic::cap, one_argument, axes, [](Heap& heap, Atom a) -> JetResult {
    if (bit_count(a) < 2) return JetResult::crash();
    return slice(heap, a, bit_count(a) - 2, 2);
  });

  jets.add("one/mas", Intrinsic::mas, one_argument, axes, [](Heap& heap, Atom a) -> JetResult {
    if (bit_count(a) < 2) return JetResult::crash();
    return extend_axis(heap, one, a, bit_count(a) - 2);
  });

  jets.add("one/peg", Intrinsic::peg, two_arguments,
           "[0 1] [1 1] [5 1] [1 6] [2 2] [2 3] [7 12] [9223372036854775807 27]",
           [](Heap& heap, Atom a, Atom b) -> JetResult {
             if (a.is_zero() || b.is_zero()) return JetResult::crash();
             return extend_axis(heap, a, b, bit_count(b) - 1);
           });
}

}  // namespace

void add_arithmetic(JetList& jets) {
  add_operations(jets);
  add_comparisons(jets);
  add_axes(jets);
}

}  // namespace fief::jets
