// Argon2 (RFC 9106). No library has Urbit's variant %u, from which its wallets derive keys.
#include <sodium.h>

#include <array>
#include <cstring>
#include <map>

#include "common/region.hpp"
#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"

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

[[gnu::always_inline]] inline void quarter(uint64_t& a, uint64_t& b, uint64_t& c, uint64_t& d) {
  const auto step = [](uint64_t& sum, uint64_t term, uint64_t& mixed, int rotation) {
    sum += term + 2 * uint64_t{static_cast<uint32_t>(sum)} * static_cast<uint32_t>(term);
    mixed = std::rotr(mixed ^ sum, rotation);
  };
  step(a, b, d, 32);
  step(c, d, b, 24);
  step(a, b, d, 16);
  step(c, d, b, 63);
}

// Mixes eight pairs of words, which lie `Stride` words apart.
template <size_t Stride>
void permute(uint64_t* words) {
  const auto at = [words](size_t i) -> uint64_t& { return words[i / 2 * Stride + i % 2]; };
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) quarter(at(i), at(4 + i), at(8 + i), at(12 + i));
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    quarter(at(i), at(4 + (i + 1) % 4), at(8 + (i + 2) % 4), at(12 + (i + 3) % 4));
  }
}

Block operator^(Block left, const Block& right) {
  for (size_t i = 0; i < left.size(); ++i) left[i] ^= right[i];
  return left;
}

// The RFC's G, on the xor of its two blocks.
Block compress(const Block& input) {
  Block mixed = input;
  for (size_t row = 0; row < 8; ++row) permute<2>(&mixed[16 * row]);
  for (size_t column = 0; column < 8; ++column) permute<16>(&mixed[2 * column]);
  return mixed ^ input;
}

class Memory {
 public:
  explicit Memory(const Settings& settings)
      : settings_(settings),
        slice_size_(settings.kibibytes / (slice_count * settings.lanes)),
        lane_size_(slice_count * slice_size_),
        block_count_(lane_size_ * settings.lanes),
        region_(block_count_ * sizeof(Block)) {
    prefer_huge_pages(region_.begin(), region_.end());
  }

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
  Block& at(uint64_t lane, uint64_t column) {
    return reinterpret_cast<Block*>(region_.begin())[lane * lane_size_ + column];
  }

  // One slice of one lane. `round` counts slices on through the passes.
  void fill(uint64_t round, uint64_t lane) {
    const uint64_t pass = round / slice_count;
    const uint64_t slice = round % slice_count;
    const bool is_blind = round < settings_.variant.blind_slices;
    const uint64_t first = round == 0 ? 2 : 0;
    Block choices{};
    for (uint64_t index = first; index < slice_size_; ++index) {
      if (is_blind && (index == first || index % choices.size() == 0)) {
        choices = compress(compress({pass, lane, slice, block_count_, settings_.passes,
                                     settings_.variant.number, 1 + index / choices.size()}));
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

      const Block next = compress(previous ^ at(other_lane, other_column));
      at(lane, column) = pass > 0 && settings_.version == 0x13 ? next ^ at(lane, column) : next;
    }
  }

  Settings settings_;
  uint64_t slice_size_;
  uint64_t lane_size_;
  uint64_t block_count_;
  Region region_;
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
  heap.need_room(settings->kibibytes * sizeof(Block) + 4 * uint64_t{settings->length});
  return from_big_endian(heap, Memory(*settings).hash(heap, blake2b(text, digest_bytes)));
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
