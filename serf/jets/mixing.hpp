// The round that ChaCha and BLAKE3 share, on single words or on vectors of them.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "serf/jets/atoms.hpp"

namespace fief::jets {

// Four rows of four.
template <typename Word>
using Square = std::array<Word, 16>;
using Block = Square<uint32_t>;
using Key = std::array<uint32_t, 8>;

// The low words of some bytes, or of an atom.
template <typename Words>
Words words_of(std::string_view bytes) {
  Words words{};
  std::memcpy(words.data(), bytes.data(), std::min(bytes.size(), sizeof words));
  return words;
}
template <typename Words>
Words words_of(Noun atom) {
  return words_of<Words>(AtomView(atom).bytes());
}

inline Noun from_words(Heap& heap, std::span<const uint32_t> words) {
  return heap.cord({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
}

// The state that both start from.
Block rows(const auto& first, const auto& second, uint64_t counter, uint64_t last) {
  Block state;
  std::ranges::copy(second, std::ranges::copy(first, state.begin()).out);
  std::memcpy(&state[12], &counter, sizeof counter);
  std::memcpy(&state[14], &last, sizeof last);
  return state;
}

// Mixes each column and then each diagonal. `turn(word, i)` makes the ith of the four rotations,
// and `add_message(word, i)` adds the ith of 16 words.
template <typename Word>
[[gnu::always_inline]] inline void double_round(Square<Word>& state, auto turn, auto add_message) {
#pragma GCC unroll 16
  for (size_t step = 0; step < 16; ++step) {
    // The four quarters take each step together, so that none waits on the one before.
    const size_t column = step % 4;
    const size_t half = step / 4 % 2;
    const size_t slant = step / 8;
    Word& a = state[column];
    Word& b = state[4 + (column + slant) % 4];
    Word& c = state[8 + (column + 2 * slant) % 4];
    Word& d = state[12 + (column + 3 * slant) % 4];
    add_message(a, 8 * slant + 2 * column + half);
    a += b;
    turn(d ^= a, 2 * half);
    c += d;
    turn(b ^= c, 2 * half + 1);
  }
}

}  // namespace fief::jets
