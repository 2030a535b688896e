// BLAKE3, of which Debian has no library for C or C++.
#include <vector>

#include "serf/jets/define.hpp"
#include "serf/jets/mixing.hpp"
#include "serf/jets/vectors.hpp"

namespace fief::jets {
namespace {

constexpr uint32_t chunk_start = 1, chunk_end = 2, parent = 4, root = 8;
constexpr size_t chunk_bytes = 1024;
constexpr size_t round_count = 7;
constexpr std::array<uint32_t, 4> iv = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a};
constexpr std::array<int, 4> turns = {16, 12, 8, 7};

// The order in which each round takes the message's words.
constexpr auto schedule = [] {
  constexpr Block next = {2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};
  std::array<Block, round_count> orders{};
  for (size_t round = 0; round < orders.size(); ++round) {
    for (size_t i = 0; i < 16; ++i) orders[round][i] = round == 0 ? i : orders[round - 1][next[i]];
  }
  return orders;
}();

template <typename Word>
[[gnu::always_inline]] inline void mix(Square<Word>& state, const Square<Word>& message,
                                       auto turn) {
#pragma GCC unroll 7
  for (size_t round = 0; round < round_count; ++round) {
    double_round(state, turn, [&](Word& word, size_t i) { word += message[schedule[round][i]]; });
  }
}

// A node of the tree, short of its last compression.
struct Output {
  Key key;
  uint64_t counter;
  Block block;
  uint32_t length;
  uint32_t flags;

  [[nodiscard, gnu::flatten]] Block compress() const {
    Block state = rows(key, iv, counter, uint64_t{flags} << 32 | length);
    mix(state, block, [](uint32_t& word, size_t i) { word = std::rotr(word, turns[i]); });
    for (size_t i = 0; i < key.size(); ++i) {
      state[i] ^= state[i + 8];
      state[i + 8] ^= key[i];
    }
    return state;
  }

  [[nodiscard]] Key chain() const { return std::bit_cast<std::array<Key, 2>>(compress())[0]; }
};

Output chunk_output(const Key& key, uint32_t flags, uint64_t counter, std::string_view text) {
  Output output{key, counter, {}, 0, flags | chunk_start};
  for (;; output.key = output.chain(), output.flags = flags) {
    output.block = words_of<Block>(text);
    output.length = std::min(text.size(), sizeof(Block));
    text.remove_prefix(output.length);
    if (text.empty()) break;
  }
  output.flags |= chunk_end;
  return output;
}

Output parent_output(const Key& key, uint32_t flags, const Key* children) {
  return {key, 0, std::bit_cast<Block>(std::array{children[0], children[1]}), sizeof(Block),
          flags | parent};
}

// Eight nodes at once, one in each lane.
constexpr size_t lane_count = 8;
using Lanes [[gnu::vector_size(4 * lane_count)]] = uint32_t;
using LaneBytes [[gnu::vector_size(4 * lane_count)]] = uint8_t;

inline void transpose(Lanes* rows) {
  std::array<Lanes, lane_count> pairs;
  std::array<Lanes, lane_count> quads;
#pragma GCC unroll 4
  for (size_t i = 0; i < 8; i += 2) {
    pairs[i] = __builtin_shufflevector(rows[i], rows[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    pairs[i + 1] = __builtin_shufflevector(rows[i], rows[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    const size_t at = i / 2 * 4 + i % 2;
    quads[2 * i] = __builtin_shufflevector(pairs[at], pairs[at + 2], 0, 1, 8, 9, 4, 5, 12, 13);
    quads[2 * i + 1] =
        __builtin_shufflevector(pairs[at], pairs[at + 2], 2, 3, 10, 11, 6, 7, 14, 15);
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    rows[i] = __builtin_shufflevector(quads[i], quads[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
    rows[i + 4] = __builtin_shufflevector(quads[i], quads[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
  }
}

// A turn by whole bytes is one shuffle.
inline void turn_lanes(Lanes& lanes, size_t which) {
  const auto bytes = reinterpret_cast<LaneBytes>(lanes);
  if (turns[which] == 16) {
    lanes = reinterpret_cast<Lanes>(
        __builtin_shufflevector(bytes, bytes, 2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13,
                                18, 19, 16, 17, 22, 23, 20, 21, 26, 27, 24, 25, 30, 31, 28, 29));
  } else if (turns[which] == 8) {
    lanes = reinterpret_cast<Lanes>(
        __builtin_shufflevector(bytes, bytes, 1, 2, 3, 0, 5, 6, 7, 4, 9, 10, 11, 8, 13, 14, 15, 12,
                                17, 18, 19, 16, 21, 22, 23, 20, 25, 26, 27, 24, 29, 30, 31, 28));
  } else {
    lanes = lanes >> turns[which] | lanes << (32 - turns[which]);
  }
}

// The chaining values of eight whole chunks from the one numbered `first`, or of eight parents.
// Requires `has_wide_vectors`.
[[FIEF_WIDE_VECTORS]] void chain_lanes(const Key& key, uint32_t flags, bool is_chunk,
                                       uint32_t first, const char* text, Key* chains) {
  const size_t size = is_chunk ? chunk_bytes : sizeof(Block);
  Square<Lanes> state;
  for (size_t i = 0; i < key.size(); ++i) state[i] = Lanes{} + key[i];
  for (size_t at = 0; at < size; at += sizeof(Block)) {
    Square<Lanes> message;
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; ++i) {
      std::memcpy(&message[i], text + i % 8 * size + at + i / 8 * sizeof(Lanes), sizeof(Lanes));
    }
    transpose(&message[0]);
    transpose(&message[8]);
    const uint32_t ends =
        (at == 0 ? chunk_start : 0) | (at + sizeof(Block) == size ? chunk_end : 0);
#pragma GCC unroll 4
    for (size_t i = 0; i < iv.size(); ++i) state[8 + i] = Lanes{} + iv[i];
    state[12] = is_chunk ? Lanes{0, 1, 2, 3, 4, 5, 6, 7} + first : Lanes{};
    state[13] = Lanes{};
    state[14] = Lanes{} + uint32_t{sizeof(Block)};
    state[15] = Lanes{} + (flags | (is_chunk ? ends : parent));
    mix(state, message, [](Lanes& lanes, size_t which) { turn_lanes(lanes, which); });
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) state[i] ^= state[i + 8];
  }
  transpose(state.data());
  std::memcpy(chains, state.data(), lane_count * sizeof(Key));
}

// Each level of the tree pairs the nodes below it, and an odd one out moves up as it is.
Output tree_output(const Key& key, uint32_t flags, std::string_view text) {
  if (text.size() <= chunk_bytes) return chunk_output(key, flags, 0, text);
  const auto in_lanes = [](size_t count) {
    return has_wide_vectors() ? count - count % lane_count : 0;
  };
  std::vector<Key> chains((text.size() + chunk_bytes - 1) / chunk_bytes);
  size_t i = 0;
  for (; i < in_lanes(text.size() / chunk_bytes); i += lane_count) {
    chain_lanes(key, flags, true, i, &text[i * chunk_bytes], &chains[i]);
  }
  for (; i < chains.size(); ++i) {
    chains[i] = chunk_output(key, flags, i, text.substr(i * chunk_bytes, chunk_bytes)).chain();
  }
  while (chains.size() > 2) {
    const size_t pairs = chains.size() / 2;
    for (i = 0; i < in_lanes(pairs); i += lane_count) {
      chain_lanes(key, flags, false, 0, reinterpret_cast<char*>(&chains[2 * i]), &chains[i]);
    }
    for (; i < pairs; ++i) chains[i] = parent_output(key, flags, &chains[2 * i]).chain();
    chains[pairs] = chains.back();
    chains.resize(chains.size() - pairs);
  }
  return parent_output(key, flags, chains.data());
}

Noun hash(Heap& heap, Output output, uint64_t length) {
  output.flags |= root;
  return make_bytes(heap, length, [&output](std::span<uint8_t> bytes) {
    for (size_t at = 0; at < bytes.size(); at += sizeof(Block)) {
      output.counter = at / sizeof(Block);
      std::memcpy(&bytes[at], output.compress().data(), std::min(sizeof(Block), bytes.size() - at));
    }
  });
}

}  // namespace

// The key and the flags are in the context of the two gates in `blake3`.
void add_blake3(JetList& jets) {
  const std::string prefix = "one/two/tri/qua/pen/hex/blake/blake3-impl/";
  constexpr std::string_view excess = "the text has bytes past its stated length";
  jets.add(prefix + "blake3/hash", {60, 61, 12, 26, 27}, "['key' 16 7 5 'abc']",
           [](Heap& heap, Atom key, Atom flags, Count hash_length, Count length, Atom text) {
             const PaddedBytes bytes(heap, text, length.value);
             return hash(heap, tree_output(words_of<Key>(key), low_wide(flags), bytes.view()),
                         hash_length.value);
           })
      .departure = excess;

  jets.add(
          prefix + "blake3/chunk-output", {60, 61, 12, 26, 27},
          "['key' 16 7 5 'abc'] ['key' 0 3 70 'abc']",
          [](Heap& heap, Atom key, Atom flags, Atom counter, Count length, Atom text) -> JetResult {
            if (byte_count(key) > sizeof(Key) || byte_count(flags) > sizeof(uint32_t)) {
              return JetResult::decline();
            }
            const Output output =
                chunk_output(words_of<Key>(key), low_wide(flags), low_wide(counter),
                             PaddedBytes(heap, text, length.value).view());
            return heap.tuple(from_words(heap, output.key), Noun(counter),
                              from_words(heap, output.block), output.length, output.flags);
          })
      .departure = excess;

  jets.add(prefix + "compress", {12, 26, 54, 110, 111}, "['key' 3 'block' 5 11]",
           [](Heap& heap, Atom key, Atom counter, Atom block, Atom length, Atom flags) {
             const Output output{words_of<Key>(key), static_cast<uint64_t>(low_wide(counter)),
                                 words_of<Block>(block), static_cast<uint32_t>(low_wide(length)),
                                 static_cast<uint32_t>(low_wide(flags))};
             return from_words(heap, output.compress());
           });
}

}  // namespace fief::jets
