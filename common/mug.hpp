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

constexpr uint32_t absorb(uint32_t hash, uint32_t block) {
  return std::rotl(hash ^ scramble(block), 13) * 5 + 0xe6546b64;
}

constexpr uint32_t finish(uint32_t hash, uint32_t byte_count) {
  hash ^= byte_count;
  hash = (hash ^ (hash >> 16)) * 0x85ebca6b;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35;
  return hash ^ (hash >> 16);
}

// `murmur3` of a word's bytes, less its leading zero bytes.
constexpr uint32_t of_word(uint32_t seed, uint64_t word) {
  const auto byte_count = static_cast<uint32_t>(71 - std::countl_zero(word)) / 8;
  const auto low = static_cast<uint32_t>(word);
  const auto high = static_cast<uint32_t>(word >> 32);
  if (byte_count < 4) return finish(seed ^ scramble(low), byte_count);
  const uint32_t hash = absorb(seed, low);
  return finish(byte_count == 8 ? absorb(hash, high) : hash ^ scramble(high), byte_count);
}

// Folds a hash to 31 bits, trying further seeds while that gives 0.
template <typename Hash>
[[gnu::always_inline]] constexpr uint32_t fold(uint32_t seed, uint32_t fallback, Hash hash) {
  for (uint32_t attempt = 0; attempt < 8; ++attempt) {
    const uint32_t full = hash(seed + attempt);
    const uint32_t folded = (full >> 31) ^ (full & 0x7fffffff);
    if (folded != 0) [[likely]] {
      return folded;
    }
  }
  return fallback;
}

constexpr uint32_t atom_seed = 0xcafebabe;
constexpr uint32_t atom_fallback = 0x7fff;

}  // namespace murmur

// The mug of the atom `value`.
constexpr uint32_t mug_word(uint64_t value) {
  return murmur::fold(murmur::atom_seed, murmur::atom_fallback,
                      [value](uint32_t seed) { return murmur::of_word(seed, value); });
}

// The mug of a cell, from those of its parts.
constexpr uint32_t mug_pair(uint32_t head, uint32_t tail) {
  const uint64_t key = uint64_t{tail} << 32 | head;
  return murmur::fold(0xdeadbeef, 0xfffe,
                      [key](uint32_t seed) { return murmur::of_word(seed, key); });
}

// The mug in the header of a cell or big atom; 0 if it has not been computed.
inline uint32_t cached_mug(Noun indirect) {
  return std::bit_cast<const BigAtom*>(indirect.word() & ~Noun::big_tag)->mug;
}

// Computes and caches the mug of a cell or big atom.
uint32_t compute_mug(Noun indirect);

inline uint32_t mug(Noun noun) {
  if (noun.is_direct()) return mug_word(noun.value());
  const uint32_t cached = cached_mug(noun);
  return cached != 0 ? cached : compute_mug(noun);
}

}  // namespace fief
