// Rounding and printing for floats of any precision: +lug and +drg in the `fl` core.
#include <array>

#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"
#include "serf/jets/numbers.hpp"

namespace fief::jets {
namespace {

// A number small enough that sums of a few, and shifts by one, are safe.
struct Small {
  static bool fits(Noun noun) { return noun.is_direct() && noun.value() < (uint64_t{1} << 31); }
  explicit Small(Noun noun) : value(static_cast<int64_t>(noun.value())) {}

  // Read as a @s, whose low bit is the sign.
  [[nodiscard]] int64_t as_signed() const { return value % 2 == 0 ? value / 2 : -(value + 1) / 2; }

  int64_t value;
};

Noun signed_atom(int64_t value) { return Noun::direct(value >= 0 ? 2 * value : -2 * value - 1); }

struct Precision {
  int64_t bits;
  int64_t least_exponent;
  Noun denormals;  // %d to have them, %f to flush them to zero, %i for an unbounded exponent.

  [[nodiscard]] bool is_bounded() const { return !denormals.is("i"_tas); }
};

// digits * 2^exponent
struct Float {
  int64_t exponent = 0;
  mpz_class digits;
};

// Uses all the bits that the exponent's range allows.
void widen(Float& number, const Precision& precision) {
  int64_t shift = precision.bits - bit_length(number.digits);
  if (precision.is_bounded()) shift = std::min(shift, number.exponent - precision.least_exponent);
  if (shift <= 0) return;
  number.exponent -= shift;
  number.digits <<= shift;
}

// What was cut from the low end of a number.
struct Loss {
  bool is_zero;
  int against_half;  // Its comparison with half of the last place.
  bool is_whole;     // Nothing was lost before that.
};

// Whether the mode adds one in the last place. %sm, which can take one away, is the caller's.
bool rounds_up(Noun mode, const Loss& loss, const mpz_class& kept) {
  if (mode.is("fl"_tas) || mode.is("sm"_tas)) return false;
  if (mode.is("lg"_tas)) return true;
  if (mode.is("ce"_tas)) return !loss.is_zero || !loss.is_whole;
  if (loss.is_zero || loss.against_half != 0) return !loss.is_zero && loss.against_half > 0;
  if (mode.is("na"_tas) || !loss.is_whole) return true;
  return mode.is("ne"_tas) && mpz_odd_p(kept.get_mpz_t());
}

void step_down(Float& number, const Precision& precision) {
  const bool is_least = precision.is_bounded() && number.exponent == precision.least_exponent;
  if (!is_least && bit_length(2 * number.digits - 1) <= precision.bits) {
    number.digits *= 2;
    --number.exponent;
  }
  --number.digits;
}

Float round(Noun mode, Float number, bool is_whole, const Precision& precision) {
  int64_t cut = std::max<int64_t>(bit_length(number.digits) - precision.bits, 0);
  if (precision.is_bounded()) cut = std::max(cut, precision.least_exponent - number.exponent);
  const auto lowest = static_cast<int64_t>(mpz_scan1(number.digits.get_mpz_t(), 0));
  const bool has_half = cut > 0 && mpz_tstbit(number.digits.get_mpz_t(), cut - 1) != 0;
  const Loss loss{lowest >= cut, !has_half ? -1 : lowest < cut - 1 ? 1 : 0, is_whole};
  number.digits >>= cut;
  number.exponent += cut;
  if (number.digits == 0) {
    return rounds_up(mode, loss, 0) ? Float{precision.least_exponent, 1} : Float{};
  }
  widen(number, precision);
  if (rounds_up(mode, loss, number.digits)) ++number.digits;
  if (mode.is("sm"_tas) && loss.is_zero && is_whole) step_down(number, precision);
  if (bit_length(number.digits) > precision.bits) {
    number.digits >>= 1;
    ++number.exponent;
  }
  return number.digits == 0 ? Float{} : number;
}

// Steele and White's Dragon4: the fewest decimal digits that read back as the same float.
Noun shortest_decimal(Heap& heap, Float number, const Precision& precision) {
  widen(number, precision);
  // The number is rest / scale, and its neighbours lie `below` and `above` it on that scale.
  mpz_class below = mpz_class(1) << std::max<int64_t>(number.exponent, 0);
  mpz_class above = below;
  mpz_class rest = number.digits * below;
  mpz_class scale = mpz_class(1) << std::max<int64_t>(-number.exponent, 0);
  if (number.digits == mpz_class(1) << (precision.bits - 1) &&
      (number.exponent != precision.least_exponent || !precision.is_bounded())) {
    above *= 2;
    rest *= 2;
    scale *= 2;
  }

  int64_t power = 0;
  const auto next_place = [&] {
    --power;
    rest *= 10;
    below *= 10;
    above *= 10;
  };
  for (const mpz_class tenth = (scale + 9) / 10; rest < tenth;) next_place();
  for (; 2 * rest + above >= 2 * scale; ++power) scale *= 10;

  for (mpz_class digits;;) {
    next_place();
    digits = 10 * digits + rest / scale;
    rest %= scale;
    const bool low_will_do = 2 * rest < below;
    const bool high_will_do = 2 * rest + above > 2 * scale;
    if (!low_will_do && !high_will_do) continue;
    if (high_will_do && (!low_will_do || 2 * rest > scale)) ++digits;
    return heap.cell(signed_atom(power), from_integer(heap, digits));
  }
}

struct Mode : Noun {
  static bool fits(Noun noun) {
    return std::ranges::any_of(
        std::array{"fl"_tas, "ce"_tas, "sm"_tas, "lg"_tas, "ne"_tas, "na"_tas, "nt"_tas},
        [noun](Noun mode) { return noun.is(mode); });
  }
  explicit Mode(Noun noun) : Noun(noun) {}
};

}  // namespace

// The core's sample, at axis 30, is [[bits least-exponent exponent-range] rounding denormals].
void add_rounding(JetList& jets) {
  jets.add("one/two/tri/cofl/lug", {12, 52, 53, 27, 120, 242, 243, 123},
           "[%ne 0 5 0 24 297 253 %d] [%ne 7 2051 0 11 47 29 %d] [%ce 7 2049 1 11 47 29 %i] "
           "[%sm 0 1024 0 11 47 29 %d] [%na 53 5 0 11 47 29 %f] [%fl 40 3 0 11 47 29 %d]",
           [](Heap& heap, Mode mode, Small exponent, Atom digits, Small is_whole, Small bits,
              Small least, Small range, Atom denormals) -> JetResult {
             const Precision precision{bits.value, least.as_signed(), denormals};
             Float number{exponent.as_signed(), to_integer(digits)};
             if (bits.value < 2 || is_whole.value > 1 || digits.is_zero() ||
                 (is_whole.value != 0 && bit_length(number.digits) <= bits.value)) {
               return JetResult::decline();
             }
             number = round(mode, std::move(number), is_whole.value == 0, precision);
             if (number.digits != 0 && precision.is_bounded() &&
                 number.exponent > precision.least_exponent + range.value) {
               return heap.tuple("i", 0);
             }
             if (denormals.is("f"_tas) && bit_length(number.digits) != bits.value) number = {};
             return heap.tuple("f", 0, signed_atom(number.exponent),
                               from_integer(heap, number.digits));
           });

  jets.add("one/two/tri/cofl/drg", {12, 13, 120, 242, 123},
           "[0 1 24 297 %d] [49 11184811 24 297 %d] [20 1025 11 47 %i] [47 1 11 47 %d]",
           [](Heap& heap, Small exponent, Atom digits, Small bits, Small least,
              Atom denormals) -> JetResult {
             // Time grows as the square of these, and only Nock can be interrupted.
             constexpr int64_t most = 1 << 17;
             if (bits.value < 2 || digits.is_zero() || bit_count(digits) > most ||
                 std::max(bits.value, exponent.value) > most) {
               return JetResult::decline();
             }
             return shortest_decimal(heap, {exponent.as_signed(), to_integer(digits)},
                                     {bits.value, least.as_signed(), denormals});
           });
}

}  // namespace fief::jets
