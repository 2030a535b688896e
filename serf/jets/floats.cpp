// IEEE 754 arithmetic: the processor's for 32 and 64 bits, MPFR's for 16 and 128.
//
// Where a directed rounding overflows, the Hoon gives infinity, and the standard and every ship
// give the largest finite number. The probes stay clear of that.
#include <mpfr.h>

#include <cfenv>
#include <cmath>
#include <functional>

#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"
#include "serf/jets/numbers.hpp"

namespace fief::jets {
namespace {

constexpr std::string_view overflow = "a directed rounding overflows";

// The door's sample.
struct Rounding {
  static bool fits(Noun noun) {
    return noun.is("n"_tas) || noun.is("z"_tas) || noun.is("u"_tas) || noun.is("d"_tas);
  }
  explicit Rounding(Noun noun) : mode(noun) {}

  template <typename Mode>
  [[nodiscard]] Mode pick(Mode nearest, Mode zero, Mode up, Mode down) const {
    return mode.is("n"_tas) ? nearest : mode.is("z"_tas) ? zero : mode.is("u"_tas) ? up : down;
  }

  Noun mode;
};

template <int exponent_width, int fraction_width, typename NativeType = void>
struct Format {
  using Native = NativeType;
  static constexpr int fraction_bits = fraction_width;
  static constexpr int bias = (1 << (exponent_width - 1)) - 1;
  // The power of two that the lowest bit of a subnormal stands for.
  static constexpr int least_power = 1 - bias - fraction_bits;
  static constexpr Wide unit = Wide{1} << fraction_bits;
  static constexpr Wide sign = unit << exponent_width;
  static constexpr Wide infinity = sign - unit;
  static constexpr Wide nan = infinity | unit >> 1;

  static Wide magnitude(Noun atom) { return low_wide(atom) & (sign - 1); }
  static bool is_negative(Noun atom) { return (low_wide(atom) & sign) != 0; }
};

// An MPFR number with the precision of a format, and no memory of its own to free.
template <typename Format>
class Soft {
 public:
  explicit Soft(Noun atom) {
    mpfr_custom_init_set(value_, MPFR_NAN_KIND, 0, Format::fraction_bits + 1, limbs_);
    const Wide magnitude = Format::magnitude(atom);
    if (magnitude > Format::infinity) return;
    if (magnitude == Format::infinity) {
      mpfr_set_inf(value_, 1);
    } else {
      // A subnormal has the exponent of the least normal number, and no hidden bit.
      const int64_t steps = std::max<int64_t>(magnitude / Format::unit, 1) - 1;
      const Wide digits = magnitude - steps * Format::unit;
      const mp_limb_t limbs[] = {static_cast<uint64_t>(digits),
                                 static_cast<uint64_t>(digits >> 64)};
      mpz_t integer;
      mpfr_set_z_2exp(value_, mpz_roinit_n(integer, limbs, 2), Format::least_power + steps,
                      MPFR_RNDN);
    }
    if (Format::is_negative(atom)) mpfr_neg(value_, value_, MPFR_RNDN);
  }
  Soft(const Soft&) = delete;
  Soft& operator=(const Soft&) = delete;

  mpfr_ptr get() { return value_; }

  [[nodiscard]] Wide bits() const {
    if (mpfr_nan_p(value_) != 0) return Format::nan;
    const Wide sign = mpfr_signbit(value_) != 0 ? Format::sign : 0;
    if (mpfr_inf_p(value_) != 0) return sign | Format::infinity;
    if (mpfr_zero_p(value_) != 0) return sign;
    mpz_class integer;
    const int64_t steps = mpfr_get_z_2exp(integer.get_mpz_t(), value_) - Format::least_power;
    const Wide digits =
        Wide{mpz_getlimbn(integer.get_mpz_t(), 1)} << 64 | mpz_getlimbn(integer.get_mpz_t(), 0);
    return sign | (steps < 0 ? digits >> -steps : digits + steps * Format::unit);
  }

 private:
  mp_limb_t limbs_[2] = {};
  mpfr_t value_ = {};
};

void set_rounding(int mode) {
#ifdef __x86_64__
  // `fesetround` also sets the x87 unit's mode, which takes longer than all the rest of a jet.
  // The constant masks every exception, as at the start of a process.
  __builtin_ia32_ldmxcsr(0x1f80 | mode << 3);
#else
  std::fesetround(mode);
#endif
}

template <typename Format, typename Native, typename... Operands>
Noun compute_natively(Heap& heap, Native operation, Rounding rounding, Operands... operands) {
  using Number = typename Format::Native;
  using Bits = std::conditional_t<sizeof(Number) == 4, uint32_t, uint64_t>;
  // Volatile values keep the arithmetic between the two changes of mode.
  const auto load = [](Noun atom) {
    const volatile auto number = std::bit_cast<Number>(static_cast<Bits>(low_wide(atom)));
    return number;
  };
  const int mode = rounding.pick(FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD);
  if (mode != FE_TONEAREST) set_rounding(mode);
  const volatile Number stored = operation(load(operands)...);
  if (mode != FE_TONEAREST) set_rounding(FE_TONEAREST);
  const Number result = stored;
  return heap.atom(std::isnan(result) ? static_cast<Bits>(Format::nan)
                                      : std::bit_cast<Bits>(result));
}

template <typename Format, typename Native, auto soft, typename... Operands>
Noun compute(Heap& heap, Rounding rounding, Operands... operands) {
  if constexpr (std::is_void_v<typename Format::Native>) {
    const mpfr_rnd_t mode = rounding.pick(MPFR_RNDN, MPFR_RNDZ, MPFR_RNDU, MPFR_RNDD);
    mpfr_set_emin(Format::least_power + 1);
    mpfr_set_emax(Format::bias + 1);
    Soft<Format> result({});
    const int error = soft(result.get(), Soft<Format>(operands).get()..., mode);
    mpfr_subnormalize(result.get(), error, mode);
    return wide_atom(heap, result.bits());
  } else {
    return compute_natively<Format>(heap, Native{}, rounding, operands...);
  }
}

// Apart from NaN and the sign of zero, floats are ordered as their bits are.
template <typename Format, typename Comparison>
Noun compare_floats(Noun a, Noun b) {
  const auto rank = [](Noun atom) {
    const auto magnitude = static_cast<__int128>(Format::magnitude(atom));
    return Format::is_negative(atom) ? -magnitude : magnitude;
  };
  return Noun::loobean(std::max(Format::magnitude(a), Format::magnitude(b)) <= Format::infinity &&
                       Comparison{}(rank(a), rank(b)));
}

std::string decimal(Wide value) {
  std::string digits;
  for (; value != 0 || digits.empty(); value /= 10) digits += static_cast<char>('0' + value % 10);
  return {digits.rbegin(), digits.rend()};
}

template <typename Format>
class Door {
 public:
  Door(JetList& jets, const std::string& name)
      : jets_(jets), prefix_("one/two/tri/" + name + "/") {}

  void add_all() {
    add_binary<std::plus<>, mpfr_add>("add");
    add_binary<std::minus<>, mpfr_sub>("sub");
    add_binary<std::multiplies<>, mpfr_mul>("mul");
    add_binary<std::divides<>, mpfr_div>("div");
    jets_.add(prefix_ + "sqt", {30, 6},
              "[%u " + small_ + "] [%d " + small_ + "] [%n " + large_ + "]",
              [](Heap& heap, Rounding rounding, Atom a) {
                using Root = decltype([](auto x) { return std::sqrt(x); });
                return compute<Format, Root, mpfr_sqrt>(heap, rounding, a);
              });
    const std::string three = small_ + " " + large_ + " " + small_ + "]";
    jets_
        .add(prefix_ + "fma", {30, 12, 26, 27}, "[%u " + three + " [%d " + three,
             [](Heap& heap, Rounding rounding, Atom a, Atom b, Atom c) {
               using Fused = decltype([](auto x, auto y, auto z) { return std::fma(x, y, z); });
               return compute<Format, Fused, mpfr_fma>(heap, rounding, a, b, c);
             })
        .departure = overflow;
    add_comparison<std::less<>>("lth");
    add_comparison<std::less_equal<>>("lte");
    add_comparison<std::equal_to<>>("equ");
    add_comparison<std::greater_equal<>>("gte");
    add_comparison<std::greater<>>("gth");
  }

 private:
  template <typename Native, auto soft>
  void add_binary(const std::string& name) {
    const std::string two = small_ + " " + large_ + "]";
    jets_
        .add(prefix_ + name, {30, 12, 13}, "[%u " + two + " [%d " + two + " [%n 0 " + small_ + "]",
             [](Heap& heap, Rounding rounding, Atom a, Atom b) {
               return compute<Format, Native, soft>(heap, rounding, a, b);
             })
        .departure = overflow;
  }

  template <typename Comparison>
  void add_comparison(const std::string& name) {
    jets_.add(prefix_ + name, two_arguments, "[0 " + small_ + "] [0 " + large_ + "] [0 0]",
              [](Heap&, Atom a, Atom b) { return compare_floats<Format, Comparison>(a, b); });
  }

  JetList& jets_;
  std::string prefix_;
  // About 4/3 and -36.6, so that results are inexact.
  std::string small_ = decimal(Format::bias * Format::unit + Format::unit / 3);
  std::string large_ = decimal(Format::sign + (Format::bias + 5) * Format::unit + Format::unit / 7);
};

}  // namespace

void add_floats(JetList& jets) {
  Door<Format<5, 10>>(jets, "rh").add_all();
  Door<Format<8, 23, float>>(jets, "rs").add_all();
  Door<Format<11, 52, double>>(jets, "rd").add_all();
  Door<Format<15, 112>>(jets, "rq").add_all();
}

}  // namespace fief::jets
