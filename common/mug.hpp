// Hoon's +mug: a 31-bit structural hash, never 0, cached in cells and big atoms.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "common/noun.hpp"

namespace fief {

// MurmurHash3_x86_32.
uint32_t murmur3(uint32_t seed, std::string_view bytes);

namespace murmur {

constexpr uint32_t scramble(uint32_t block) {
  return std::rotl(block * 0xcc9e2d51, 15) * 0x1b873593;
}

constexpr uint32_t stir(uint32_t hash) { return std::rotl(hash, 13) * 5 + 0xe6546b64; }

constexpr uint32_t absorb(uint32_t hash, uint32_t block) { return stir(hash ^ scramble(block)); }

constexpr uint32_t finish(uint32_t hash, uint32_t byte_count) {
  hash ^= byte_count;
  hash = (hash ^ (hash >> 16)) * 0x85ebca6b;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35;
  return hash ^ (hash >> 16);
}

// `murmur3` of a word's bytes, less its leading zero bytes. Atoms' sizes are hard to predict,
// so this works out every case and then selects.
constexpr uint32_t of_word(uint32_t seed, uint64_t word) {
  const auto low = static_cast<uint32_t>(word);
  const auto high = static_cast<uint32_t>(word >> 32);
  const bool is_long = high != 0;
  const uint32_t last = is_long ? high : low;
  const uint32_t last_bytes = uint32_t{last != 0} + uint32_t{last > 0xff} +
                              uint32_t{last > 0xffff} + uint32_t{last > 0xffffff};
  const auto select = [](bool condition, uint32_t yes, uint32_t no) {
    return no ^ ((yes ^ no) & -uint32_t{condition});
  };
  const uint32_t mixed = select(is_long, absorb(seed, low), seed) ^ scramble(last);
  return finish(select(last > 0xffffff, stir(mixed), mixed), last_bytes + 4 * uint32_t{is_long});
}

constexpr uint32_t fold(uint32_t hash) { return (hash >> 31) ^ (hash & 0x7fffffff); }

struct Seed {
  uint32_t first;
  uint32_t fallback;
};
constexpr Seed for_atoms{0xcafebabe, 0x7fff};
constexpr Seed for_cells{0xdeadbeef, 0xfffe};

// The whole definition: folds a hash to 31 bits, trying further seeds while that gives 0.
uint32_t mug_bytes(Seed seed, std::string_view bytes);
uint32_t mug_bytes(Seed seed, uint64_t word);

// Nearly every mug has four bytes.
constexpr uint32_t least_full_mug = 1 << 24;

}  // namespace murmur

// The mug of the atom `value`.
inline uint32_t mug_word(uint64_t value) {
  const uint32_t first = murmur::fold(murmur::of_word(murmur::for_atoms.first, value));
  return first != 0 ? first : murmur::mug_bytes(murmur::for_atoms, value);
}

// The same, and quicker, for an atom that is itself a mug.
[[gnu::always_inline]] inline uint32_t mug_of_mug(uint32_t value) {
  using namespace murmur;
  const uint32_t first = fold(finish(absorb(for_atoms.first, value), 4));
  return first != 0 && value >= least_full_mug ? first : mug_word(value);
}

// The mug of a cell, from those of its parts.
inline uint32_t mug_pair(uint32_t head, uint32_t tail) {
  using namespace murmur;
  const uint32_t first = fold(finish(absorb(absorb(for_cells.first, head), tail), 8));
  if (first != 0 && tail >= least_full_mug) [[likely]] {
    return first;
  }
  return mug_bytes(for_cells, uint64_t{tail} << 32 | head);
}

// The mug in the header of a cell or big atom; 0 if it has not been computed.
inline uint32_t cached_mug(Noun indirect) {
  return reinterpret_cast<const BigAtom*>(indirect.address())->mug;
}

// Computes and caches the mug of a cell or big atom.
uint32_t compute_mug(Noun indirect);

inline uint32_t mug(Noun noun) {
  if (noun.is_direct()) return mug_word(noun.value());
  const uint32_t cached = cached_mug(noun);
  return cached != 0 ? cached : compute_mug(noun);
}

}  // namespace fief
