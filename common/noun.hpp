// A noun is one 64-bit word. Its top two bits say what it is:
//
//   1x  a direct atom, below 2^63. The word is the complement of the value, so a small atom
//       fits in a sign-extended machine immediate.
//   01  a big atom. The other bits are the address of a header and its 64-bit limbs.
//   00  a cell. The word is the address of a header, a head and a tail.
//
// No atom's word is a readable address. Native code relies on that: it takes the head of a noun
// with one load, and lets the processor trap if the noun was an atom.
//
// An atom has exactly one form: it is direct if it can be, and has no leading zero limbs.
// Nouns are immutable, apart from what the header caches and what `equal` shares.
// A Noun stays valid until its heap next collects; see heap.hpp.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fief {

static_assert(std::endian::native == std::endian::little, "atoms are read as bytes in place");

struct Cell;
struct BigAtom;

class Noun {
 public:
  static constexpr uint64_t max_direct = (uint64_t{1} << 63) - 1;
  static constexpr uint64_t big_tag = uint64_t{1} << 62;

  // The atom 0.
  constexpr Noun() = default;

  // Requires value <= max_direct; `Heap::atom` takes any value.
  static constexpr Noun direct(uint64_t value) { return from_word(~value); }
  static constexpr Noun loobean(bool yes) { return direct(yes ? 0 : 1); }
  static constexpr Noun from_word(uint64_t word) { return std::bit_cast<Noun>(word); }
  static Noun of(const Cell* cell) { return std::bit_cast<Noun>(cell); }
  static Noun of(const BigAtom* atom) { return from_word(std::bit_cast<uint64_t>(atom) | big_tag); }

  [[nodiscard]] constexpr uint64_t word() const { return word_; }
  [[nodiscard]] constexpr bool is_cell() const { return word_ < big_tag; }
  [[nodiscard]] constexpr bool is_atom() const { return !is_cell(); }
  [[nodiscard]] constexpr bool is_direct() const { return static_cast<int64_t>(word_) < 0; }
  [[nodiscard]] constexpr bool is_big() const { return (word_ >> 62) == 1; }
  [[nodiscard]] constexpr bool is_zero() const { return word_ == ~uint64_t{0}; }

  // Whether both are the same word. That is equality if either is direct; otherwise see `equal`.
  [[nodiscard]] constexpr bool is(Noun other) const { return word_ == other.word_; }

  // Each of these requires the matching form.
  [[nodiscard]] constexpr uint64_t value() const { return ~word_; }
  [[nodiscard]] Cell* cell() const { return std::bit_cast<Cell*>(word_); }
  [[nodiscard]] BigAtom* big() const { return std::bit_cast<BigAtom*>(word_ - big_tag); }
  [[nodiscard]] std::byte* address() const { return std::bit_cast<std::byte*>(word_ & ~big_tag); }
  [[nodiscard]] Noun head() const;
  [[nodiscard]] Noun tail() const;

 private:
  uint64_t word_ = ~uint64_t{0};
};

struct Cell {
  uint32_t stamp;  // What the Nock compiler knows about this cell, or 0. Valid for one process.
  uint32_t mug;    // 0 until computed.
  Noun head;
  Noun tail;
};

struct BigAtom {
  uint32_t size;  // In limbs, which follow this header, least significant first.
  uint32_t mug;

  [[nodiscard]] uint64_t* limbs() { return reinterpret_cast<uint64_t*>(this + 1); }
  [[nodiscard]] size_t byte_size() const { return sizeof(BigAtom) + sizeof(uint64_t) * size; }
};

inline Noun Noun::head() const { return cell()->head; }
inline Noun Noun::tail() const { return cell()->tail; }

// A short term as a direct atom: "poke"_tas is %poke. Any ASCII text of up to 8 bytes fits.
consteval Noun operator""_tas(const char* text, size_t size) {
  if (size > 8) throw "longer than a direct atom";
  uint64_t value = 0;
  for (size_t i = 0; i < size; ++i) value |= uint64_t{static_cast<uint8_t>(text[i])} << (8 * i);
  return Noun::direct(value);
}

// Requires count < 64.
constexpr uint64_t low_bits(uint64_t word, uint64_t count) {
  return word & ((uint64_t{1} << count) - 1);
}

// How many limbs there are without the leading zero ones.
constexpr size_t significant_size(std::span<const uint64_t> limbs) {
  size_t size = limbs.size();
  while (size > 0 && limbs[size - 1] == 0) --size;
  return size;
}

// The limbs and bytes of an atom of either form, without leading zeros; 0 has none.
// What it returns may point into the view, so the view must outlive it.
class AtomView {
 public:
  explicit AtomView(Noun atom) {
    if (atom.is_direct()) {
      direct_ = atom.value();
      size_ = direct_ != 0 ? 1 : 0;
    } else {
      limbs_ = atom.big()->limbs();
      size_ = atom.big()->size;
    }
  }
  AtomView(const AtomView&) = delete;
  AtomView& operator=(const AtomView&) = delete;

  [[nodiscard]] const uint64_t* data() const { return limbs_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::span<const uint64_t> limbs() const { return {limbs_, size_}; }
  [[nodiscard]] uint64_t bit_count() const {
    return size_ == 0 ? 0 : 64 * size_ - std::countl_zero(limbs_[size_ - 1]);
  }
  [[nodiscard]] std::string_view bytes() const {
    return {reinterpret_cast<const char*>(limbs_), (bit_count() + 7) / 8};
  }

 private:
  uint64_t direct_ = 0;
  const uint64_t* limbs_ = &direct_;
  size_t size_;
};

// The part of `noun` at an axis. Nothing if the axis is 0 or a cell, or the walk meets an atom.
std::optional<Noun> slot(Noun noun, uint64_t axis);
std::optional<Noun> slot(Noun noun, Noun axis);

// The axis `inner` within the part at axis `outer`; 0 if that does not fit in 63 bits.
constexpr uint64_t peg(uint64_t outer, uint64_t inner) {
  if (outer == 0 || inner == 0) return 0;
  const auto depth = std::bit_width(inner) - 1;
  if (std::bit_width(outer) + depth > 63) return 0;
  return outer << depth | (inner ^ uint64_t{1} << depth);
}

// The reverse: where `axis` is within the part at `outer`; 0 if it is not within it.
constexpr uint64_t axis_within(uint64_t outer, uint64_t axis) {
  if (outer == 0 || axis < outer) return 0;
  const auto depth = std::bit_width(axis) - std::bit_width(outer);
  if (axis >> depth != outer) return 0;
  const uint64_t top = uint64_t{1} << depth;
  return top | (axis & (top - 1));
}

// The steps from the root to a nonzero axis: false for a head, true for a tail.
std::vector<bool> axis_steps(Noun axis);

// Splits a tuple into the given parts, the last taking the rest. False if it is too short.
inline bool unpack(Noun noun, Noun& last) {
  last = noun;
  return true;
}
template <typename... Rest>
bool unpack(Noun noun, Noun& first, Noun& second, Rest&... rest) {
  if (noun.is_atom()) return false;
  first = noun.head();
  return unpack(noun.tail(), second, rest...);
}

// Each gives nothing for a noun of another shape.
std::optional<uint64_t> to_u64(Noun noun);
std::optional<std::string> to_text(Noun cord);
std::optional<std::vector<Noun>> to_items(Noun list);

}  // namespace fief
