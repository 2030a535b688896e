// Argon2 (RFC 9106). No library has Urbit's variant %u, from which its wallets derive keys.
#include <sodium.h>

#include <array>
#include <cstring>
#include <map>

#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"
#include "serf/jets/vectors.hpp"

namespace fief::jets {
namespace {

using Block = std::array<uint64_t, 128>;
constexpr uint32_t slice_count = 4;
constexpr size_t digest_bytes = crypto_generichash_blake2b_BYTES_MAX;

struct Variant {
  uint32_t number;
  // How many slices, counted on through the passes, choose blocks without looking at the data.
  uint64_t blind_slices;
};

struct Settings {
  Variant variant;
  uint32_t length;
  uint32_t version;
  uint32_t lanes;
  uint32_t kibibytes;
  uint32_t passes;
};

void append(Bytes& bytes, uint32_t number) {
  for (int shift = 0; shift < 32; shift += 8) bytes.push_back(number >> shift);
}

Bytes blake2b(const Bytes& text, size_t length) {
  Bytes hash(length);
  crypto_generichash_blake2b(hash.data(), length, text.data(), text.size(), nullptr, 0);
  return hash;
}

// The RFC's H', of any length.
Bytes long_hash(std::span<const uint8_t> text, uint32_t length) {
  Bytes link;
  append(link, length);
  link.insert(link.end(), text.begin(), text.end());
  Bytes hash;
  while (hash.size() < length) {
    const size_t left = length - hash.size();
    link = blake2b(link, std::min(left, digest_bytes));
    hash.insert(hash.end(), link.begin(),
                link.end() - (left > digest_bytes ? digest_bytes / 2 : 0));
  }
  return hash;
}

using Four [[gnu::vector_size(32)]] = uint64_t;
using Halves [[gnu::vector_size(32)]] = uint32_t;

// Each adds to `sum` twice the product of its low halves and those of `term`.
struct PlainMultiplier {
  void operator()(Four& sum, const Four& term) const {
    sum += 2 * (sum & UINT32_MAX) * (term & UINT32_MAX);
  }
};
#ifdef __x86_64__
struct WideMultiplier {
  [[FIEF_WIDE_VECTORS]] void operator()(Four& sum, const Four& term) const {
    using Ints [[gnu::vector_size(32)]] = int;
    sum += 2 * reinterpret_cast<Four>(__builtin_ia32_pmuludq256(reinterpret_cast<Ints>(sum),
                                                                reinterpret_cast<Ints>(term)));
  }
};
#else
using WideMultiplier = PlainMultiplier;
#endif

// Mixes the columns and then the diagonals of two squares of words, which keep the processor busy
// between them. Each is four rows.
template <typename Multiplier>
void permute(std::array<Four, 8>& rows) {
  const auto step = [&rows](size_t sum, size_t term, size_t mixed, int rotation) {
#pragma GCC unroll 2
    for (size_t square = 0; square < 8; square += 4) {
      Multiplier()(rows[square + sum], rows[square + term]);
      rows[square + sum] += rows[square + term];
      const Four word = rows[square + mixed] ^ rows[square + sum];
      const auto halves = reinterpret_cast<Halves>(word);
      rows[square + mixed] = rotation == 32 ? reinterpret_cast<Four>(__builtin_shufflevector(
                                                  halves, halves, 1, 0, 3, 2, 5, 4, 7, 6))
                                            : word >> rotation | word << (64 - rotation);
    }
  };
#pragma GCC unroll 2
  for (size_t half = 0; half < 2; ++half) {
    step(0, 1, 3, 32);
    step(2, 3, 1, 24);
    step(0, 1, 3, 16);
    step(2, 3, 1, 63);
#pragma GCC unroll 2
    for (size_t square = 0; square < 8; square += 4) {
      Four& left = rows[square + 1 + 2 * half];
      Four& middle = rows[square + 2];
      Four& right = rows[square + 3 - 2 * half];
      left = __builtin_shufflevector(left, left, 1, 2, 3, 0);
      middle = __builtin_shufflevector(middle, middle, 2, 3, 0, 1);
      right = __builtin_shufflevector(right, right, 3, 0, 1, 2);
    }
  }
}

// The RFC's G. A block is eight rows of eight pairs of words.
template <typename Multiplier>
void compress_with(const Block& first, const Block& second, Block& output) {
  std::array<Four, 32> input;
  std::array<Four, 32> mixed;
  for (size_t at = 0; at < input.size(); at += 8) {
    std::array<Four, 8> rows;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) {
      Four other;
      std::memcpy(&rows[i], &first[4 * (at + i)], sizeof(Four));
      std::memcpy(&other, &second[4 * (at + i)], sizeof(Four));
      input[at + i] = rows[i] ^= other;
    }
    permute<Multiplier>(rows);
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) mixed[at + i] = rows[i];
  }
  for (size_t column = 0; column < 4; ++column) {
    std::array<Four, 8> rows;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      const size_t at = 8 * i + column;
      rows[i] = __builtin_shufflevector(mixed[at], mixed[at + 4], 0, 1, 4, 5);
      rows[4 + i] = __builtin_shufflevector(mixed[at], mixed[at + 4], 2, 3, 6, 7);
    }
    permute<Multiplier>(rows);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      const size_t at = 8 * i + column;
      const Four upper = input[at] ^ __builtin_shufflevector(rows[i], rows[4 + i], 0, 1, 4, 5);
      const Four lower = input[at + 4] ^ __builtin_shufflevector(rows[i], rows[4 + i], 2, 3, 6, 7);
      std::memcpy(&output[4 * at], &upper, sizeof(Four));
      std::memcpy(&output[4 * at + 16], &lower, sizeof(Four));
    }
  }
}

[[FIEF_WIDE_VECTORS]] void compress_wide(const Block& first, const Block& second, Block& output) {
  compress_with<WideMultiplier>(first, second, output);
}

// `output` may be one of the inputs.
void compress(const Block& first, const Block& second, Block& output) {
  (has_wide_vectors() ? compress_wide : compress_with<PlainMultiplier>)(first, second, output);
}

Block operator^(Block left, const Block& right) {
  for (size_t i = 0; i < left.size(); ++i) left[i] ^= right[i];
  return left;
}

class Memory {
 public:
  // Takes its blocks from the heap, whose pages are large and mostly in use already.
  Memory(Heap& heap, const Settings& settings)
      : settings_(settings),
        slice_size_(settings.kibibytes / (slice_count * settings.lanes)),
        lane_size_(slice_count * slice_size_),
        block_count_(lane_size_ * settings.lanes),
        blocks_(reinterpret_cast<Block*>(
            heap.begin_atom(block_count_ * std::tuple_size_v<Block>).data())) {}

  Bytes hash(Heap& heap, const Bytes& seed) {
    for (uint32_t lane = 0; lane < settings_.lanes; ++lane) {
      for (const uint32_t column : {0, 1}) {
        Bytes text = seed;
        append(text, column);
        append(text, lane);
        std::memcpy(&at(lane, column), long_hash(text, sizeof(Block)).data(), sizeof(Block));
      }
    }
    for (uint64_t round = 0; round < uint64_t{slice_count} * settings_.passes; ++round) {
      for (uint32_t lane = 0; lane < settings_.lanes; ++lane) {
        heap.checkpoint();
        fill(round, lane);
      }
    }
    Block last{};
    for (uint32_t lane = 0; lane < settings_.lanes; ++lane) last = last ^ at(lane, lane_size_ - 1);
    return long_hash(std::bit_cast<std::array<uint8_t, sizeof(Block)>>(last), settings_.length);
  }

 private:
  Block& at(uint64_t lane, uint64_t column) { return blocks_[lane * lane_size_ + column]; }

  // One slice of one lane. `round` counts slices on through the passes.
  void fill(uint64_t round, uint64_t lane) {
    const uint64_t pass = round / slice_count;
    const uint64_t slice = round % slice_count;
    const bool is_blind = round < settings_.variant.blind_slices;
    const uint64_t first = round == 0 ? 2 : 0;
    Block choices{};
    for (uint64_t index = first; index < slice_size_; ++index) {
      if (is_blind && (index == first || index % choices.size() == 0)) {
        compress({},
                 {pass, lane, slice, block_count_, settings_.passes, settings_.variant.number,
                  1 + index / choices.size()},
                 choices);
        compress({}, choices, choices);
      }
      const uint64_t column = slice * slice_size_ + index;
      const Block& previous = at(lane, (column == 0 ? lane_size_ : column) - 1);
      const uint64_t choice = is_blind ? choices[index % choices.size()] : previous[0];

      const uint64_t other_lane = round == 0 ? lane : (choice >> 32) % settings_.lanes;
      const uint64_t finished = std::min<uint64_t>(round, slice_count - 1) * slice_size_;
      const uint64_t reach =
          other_lane == lane ? finished + index - 1 : finished - uint64_t{index == 0};
      const uint64_t low = choice & UINT32_MAX;
      const uint64_t start = pass == 0 ? 0 : (slice + 1) * slice_size_;
      const uint64_t other_column =
          (start + reach - 1 - (reach * (low * low >> 32) >> 32)) % lane_size_;

      if (pass > 0 && settings_.version == 0x13) {
        Block next;
        compress(previous, at(other_lane, other_column), next);
        at(lane, column) = next ^ at(lane, column);
      } else {
        compress(previous, at(other_lane, other_column), at(lane, column));
      }
    }
  }

  Settings settings_;
  uint64_t slice_size_;
  uint64_t lane_size_;
  uint64_t block_count_;
  Block* blocks_;
};

std::optional<Settings> read_settings(Noun variant, std::array<Noun, 5> numbers) {
  static const std::map<std::string, Variant> variants = {
      {"d", {0, 0}}, {"i", {1, UINT64_MAX}}, {"id", {2, 2}}, {"u", {10, 3}}};
  const auto found = variants.find(to_text(variant).value_or(""));
  const auto is_word = [](Noun noun) { return to_u64(noun).value_or(UINT64_MAX) <= INT32_MAX; };
  if (found == variants.end() || !std::ranges::all_of(numbers, is_word)) return std::nullopt;
  const auto word = [&](size_t index) { return static_cast<uint32_t>(numbers[index].value()); };
  const Settings settings{found->second, word(0), word(1), word(2), word(3), word(4)};
  const bool is_valid = settings.length >= 4 && settings.lanes > 0 && settings.passes > 0 &&
                        settings.kibibytes / 8 >= settings.lanes &&
                        (settings.version == 0x10 || settings.version == 0x13);
  return is_valid ? std::optional(settings) : std::nullopt;
}

// `message` and `salt`, like two of the settings, are [length atom].
JetResult argon2(Heap& heap, Noun message, Noun salt, Noun options) {
  Noun variant;
  Noun key;
  Noun extra;
  std::array<Noun, 5> numbers;
  if (!unpack(options, numbers[0], variant, numbers[1], numbers[2], numbers[3], numbers[4], key,
              extra)) {
    return JetResult::decline();
  }
  const std::optional<Settings> settings = read_settings(variant, numbers);
  if (!settings) return JetResult::decline();

  Bytes text;
  for (const uint32_t number : {settings->lanes, settings->length, settings->kibibytes,
                                settings->passes, settings->version, settings->variant.number}) {
    append(text, number);
  }
  for (const Noun part : {message, salt, key, extra}) {
    if (!is_two_atoms(part)) return JetResult::decline();
    const uint64_t length = to_u64(part.head()).value_or(UINT64_MAX);
    if (length > INT32_MAX) return JetResult::decline();
    heap.need_room(4 * (text.size() + length));
    append(text, static_cast<uint32_t>(length));
    const Bytes bytes = big_endian(heap, part.tail(), length);
    text.insert(text.end(), bytes.begin(), bytes.end());
  }
  if (salt.head().value() < 8) return JetResult::decline();
  heap.need_room(4 * uint64_t{settings->length});
  return from_big_endian(heap, Memory(heap, *settings).hash(heap, blake2b(text, digest_bytes)));
}

}  // namespace

// The jetted gate is made by another, whose sample holds the settings. Its Nock also reads
// variables that were worked out from those, so the probe leaves them be.
void add_argon2(JetList& jets) {
  Jet& jet = jets.add("one/two/tri/qua/pen/hex/argon/argon2", {12, 13, 510},
                      "[[4 'word'] 8 'salt']", [](Heap& heap, Any message, Any salt, Any options) {
                        return argon2(heap, message, salt, options);
                      });
  jet.is_costly = true;
  jet.unprobed_axes = 1;
}

}  // namespace fief::jets
