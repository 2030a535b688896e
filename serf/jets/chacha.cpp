// The ChaCha cipher, and BLAKE3, which is built on its round. Ames uses both. The libraries that we
// link have neither BLAKE3 nor ChaCha with a chosen number of rounds.
#include <array>
#include <cstring>
#include <functional>

#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"

namespace fief::jets {
namespace {

using Block = std::array<uint32_t, 16>;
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

Noun from_words(Heap& heap, std::span<const uint32_t> words) {
  return heap.cord({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
}

// Both functions start from four rows of four words.
Block rows(const auto& first, const auto& second, uint64_t counter, uint64_t last) {
  Block state;
  std::ranges::copy(second, std::ranges::copy(first, state.begin()).out);
  std::memcpy(&state[12], &counter, sizeof counter);
  std::memcpy(&state[14], &last, sizeof last);
  return state;
}

// Mixes each column and then each diagonal, adding in the words of `message`.
[[gnu::always_inline]] inline void double_round(Block& state, const Block& message,
                                                const std::array<int, 4>& turns) {
#pragma GCC unroll 16
  for (size_t step = 0; step < 16; ++step) {
    const size_t column = step / 2 % 4;
    const size_t slant = step / 8;
    uint32_t& a = state[column];
    uint32_t& b = state[4 + (column + slant) % 4];
    uint32_t& c = state[8 + (column + 2 * slant) % 4];
    uint32_t& d = state[12 + (column + 3 * slant) % 4];
    a += b + message[step];
    d = std::rotl(d ^ a, turns[2 * (step % 2)]);
    c += d;
    b = std::rotl(b ^ c, turns[2 * (step % 2) + 1]);
  }
}

// The first `length` bytes of the blocks numbered from 0.
Noun stream(Heap& heap, uint64_t length, auto block_at) {
  const std::span<uint64_t> room = heap.begin_atom(8 * ((length + 63) / 64));
  auto* bytes = reinterpret_cast<uint8_t*>(room.data());
  for (uint64_t i = 0; 64 * i < length; ++i) std::memcpy(bytes + 64 * i, block_at(i).data(), 64);
  std::fill(bytes + length, bytes + room.size_bytes(), 0);
  return heap.finish_atom(room);
}

struct Rounds : Count {
  using Count::Count;
  static bool fits(Noun noun) {
    return noun.is_direct() && noun.value() % 2 == 0 && noun.value() <= 64;
  }
};

constexpr std::array<uint32_t, 4> sigma = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};

Block scramble(Block state, Rounds rounds) {
  for (uint64_t done = 0; done < rounds.value; done += 2) double_round(state, {}, {16, 12, 8, 7});
  return state;
}

void add_cipher(JetList& jets) {
  const std::string prefix = "one/two/tri/qua/pen/hex/chacha/";
  jets.add(
      prefix + "crypt", {12, 26, 54, 110, 222, 223}, "[2 'key' 'nonce' 7 5 'abc'] [0 1 2 3 70 4]",
      [](Heap& heap, Rounds rounds, Atom key, Atom nonce, Atom counter, Count length, Atom text) {
        const Noun pad = stream(heap, length.value, [&](uint64_t i) {
          const Block start =
              rows(sigma, words_of<Key>(key), low_wide(counter) + i, low_wide(nonce));
          Block block = scramble(start, rounds);
          for (size_t at = 0; at < block.size(); ++at) block[at] += start[at];
          return block;
        });
        return heap.tuple(length.value, combine<std::bit_xor<>>(
                                            heap, pad, slice(heap, text, 0, 8 * length.value)));
      });

  jets.add(prefix + "xchacha", three_arguments, "[2 'key' 'a nonce of over 16 bytes']",
           [](Heap& heap, Rounds rounds, Atom key, Atom nonce) {
             const Wide low = low_wide(nonce);
             const Block block = scramble(rows(sigma, words_of<Key>(key), low, low >> 64), rounds);
             const Noun first = from_words(heap, std::span(block).first(4));
             const Noun last = from_words(heap, std::span(block).last(4));
             // The Hoon joins them with +cat, so a first half of zeros takes no room.
             AtomBuilder joined(heap, 256);
             joined.put(0, first);
             joined.put(first.is_zero() ? 0 : 128, last);
             const Noun derived = joined.finish();
             return heap.cell(derived, slice(heap, nonce, 128, endless));
           });
}

constexpr uint32_t chunk_start = 1, chunk_end = 2, parent = 4, root = 8;
constexpr size_t chunk_bytes = 1024;

// A node of BLAKE3's tree, short of its last compression.
struct Output {
  Key key;
  uint64_t counter;
  Block block;
  uint32_t length;
  uint32_t flags;

  [[nodiscard]] Block compress() const {
    constexpr std::array<uint32_t, 4> iv = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a};
    constexpr Block order = {2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};
    Block state = rows(key, iv, counter, uint64_t{flags} << 32 | length);
    Block message = block;
#pragma GCC unroll 7
    for (int round = 0; round < 7; ++round) {
      double_round(state, message, {-16, -12, -8, -7});
      const Block old = message;
#pragma GCC unroll 16
      for (size_t i = 0; i < 16; ++i) message[i] = old[order[i]];
    }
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

// Recurses once for each bit of the length.
Output tree_output(const Key& key, uint32_t flags, uint64_t counter, std::string_view text) {
  if (text.size() <= chunk_bytes) return chunk_output(key, flags, counter, text);
  const size_t left = std::bit_floor(text.size() - 1);
  const std::array children = {
      tree_output(key, flags, counter, text.substr(0, left)).chain(),
      tree_output(key, flags, counter + left / chunk_bytes, text.substr(left)).chain()};
  return {key, 0, std::bit_cast<Block>(children), sizeof(Block), flags | parent};
}

void add_blake3(JetList& jets) {
  const std::string prefix = "one/two/tri/qua/pen/hex/blake/blake3-impl/";
  // The key and the flags are in the gate's context.
  jets.add(prefix + "blake3/hash", {60, 61, 12, 26, 27}, "['key' 16 7 5 'abc']",
           [](Heap& heap, Atom key, Atom flags, Count hash_length, Count length, Atom text) {
             Output output = tree_output(words_of<Key>(key), low_wide(flags), 0,
                                         PaddedBytes(text, length.value).view());
             output.flags |= root;
             return stream(heap, hash_length.value, [&output](uint64_t i) {
               output.counter = i;
               return output.compress();
             });
           });

  jets.add(prefix + "compress", {12, 26, 54, 110, 111}, "['key' 3 'block' 5 11]",
           [](Heap& heap, Atom key, Atom counter, Atom block, Atom length, Atom flags) {
             const Output output{words_of<Key>(key), static_cast<uint64_t>(low_wide(counter)),
                                 words_of<Block>(block), static_cast<uint32_t>(low_wide(length)),
                                 static_cast<uint32_t>(low_wide(flags))};
             return from_words(heap, output.compress());
           });
}

}  // namespace

void add_chacha(JetList& jets) {
  add_cipher(jets);
  add_blake3(jets);
}

}  // namespace fief::jets
