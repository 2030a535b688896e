// The bits of a jam, for those that write and read one.
//
// An item is `0` and an atom, `1 0` and two items, or `1 1` and the position of an earlier item.
// A number of b bits is written as c zeros, a one, the low c-1 bits of b, and its own b bits,
// where b has c bits. Everything is least significant bit first.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <string>
#include <string_view>

#include "common/noun.hpp"
#include "common/region.hpp"

namespace fief::jam_bits {

// The most bits that one unaligned word holds, wherever in a byte they start.
constexpr uint64_t word_bits = 56;

struct Tag {
  uint64_t bits;
  uint64_t count;
};
constexpr Tag atom_tag{0, 1};
constexpr Tag cell_tag{1, 2};
constexpr Tag reference_tag{3, 2};

class BitWriter {
 public:
  explicit BitWriter(std::string& out) : out_(out), start_(out.size()) { grow(0); }

  [[nodiscard]] uint64_t position() const { return position_; }
  void rewind(uint64_t position) { position_ = position; }
  void finish() { out_.resize(start_ + (position_ + 7) / 8); }

  // For a jam that is written in pieces. Positions count from the first byte that is not dropped.
  [[nodiscard]] std::string_view whole_bytes() const { return {bytes_, position_ / 8}; }
  void drop_whole_bytes() {
    *bytes_ = bytes_[position_ / 8];
    position_ %= 8;
  }

  // `bits` has no more than `count` bits, and that is no more than `word_bits`.
  [[gnu::always_inline]] void put(uint64_t bits, uint64_t count) {
    if (position_ > limit_) [[unlikely]] {
      grow(0);
    }
    char* at = bytes_ + position_ / 8;
    const uint64_t shift = position_ % 8;
    const uint64_t word = low_bits(static_cast<uint8_t>(*at), shift) | bits << shift;
    position_ += count;
    std::memcpy(at, &word, sizeof word);
  }

  [[gnu::always_inline]] void put_number(Tag tag, uint64_t value) {
    const uint64_t size = std::bit_width(value);
    const Tag prefix = with_size(tag, size);
    if (prefix.count + size <= word_bits) {
      put(prefix.bits | value << prefix.count, prefix.count + size);
    } else {
      put(prefix.bits | low_bits(value, 32) << prefix.count, prefix.count + 32);
      put(value >> 32, size - 32);
    }
  }

  void put_big(const AtomView& atom) {
    const uint64_t size = atom.bit_count();
    const uint64_t width = std::bit_width(size);
    put(uint64_t{2} << width, width + 2);
    put(low_bits(size, width - 1), width - 1);
    if (position_ + size + 64 > limit_) grow(size);
    char* at = bytes_ + position_ / 8;
    const uint64_t shift = position_ % 8;
    uint64_t carry = low_bits(static_cast<uint8_t>(*at), shift);
    for (const uint64_t limb : atom.limbs()) {
      const uint64_t word = carry | limb << shift;
      std::memcpy(at, &word, sizeof word);
      at += sizeof word;
      carry = limb >> 1 >> (63 - shift);
    }
    *at = static_cast<char>(carry);
    position_ += size;
  }

 private:
  static Tag with_size(Tag tag, uint64_t size) {
    if (size == 0) return {tag.bits | 1 << tag.count, tag.count + 1};
    const uint64_t width = std::bit_width(size);
    return {tag.bits | low_bits(2 * size + 1, width) << (tag.count + width), tag.count + 2 * width};
  }

  [[gnu::noinline]] void grow(uint64_t more_bits) {
    const size_t size = (2 * position_ + more_bits) / 8 + 256;
    if (size > huge_page_bytes && size > memory_limit() / 2) throw std::bad_alloc();
    out_.resize(start_ + size);
    bytes_ = out_.data() + start_;
    limit_ = 8 * (size - sizeof(uint64_t));
  }

  std::string& out_;
  size_t start_;
  char* bytes_ = nullptr;
  uint64_t position_ = 0;
  uint64_t limit_ = 0;
};

// What a reader gives for malformed input.
constexpr Noun none = Noun::from_word(0);

class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes), end_(8 * bytes.size()) {}

  [[nodiscard]] uint64_t position() const { return position_; }
  [[nodiscard]] uint64_t end() const { return end_; }
  void skip(uint64_t count) { position_ += count; }

  // At least `word_bits` bits, with zeros past the end.
  [[nodiscard, gnu::always_inline]] uint64_t peek() const {
    return word_at(position_ / 8) >> position_ % 8;
  }

  // Reads up to a number's own bits, and gives their count; nothing if they run past the end.
  // `bits` is what `peek` gives at the item's tag.
  [[gnu::always_inline]] std::optional<uint64_t> take_size(Tag tag, uint64_t bits) {
    bits >>= tag.count;
    const uint64_t width = std::countr_zero(bits);
    if (width == 0) {
      position_ += tag.count + 1;
      return 0;
    }
    if (width > 48) return std::nullopt;
    position_ += tag.count + width + 1;
    const uint64_t size = low_bits(width <= 24 ? bits >> (width + 1) : peek(), width - 1) |
                          uint64_t{1} << (width - 1);
    position_ += width - 1;
    return position_ + size <= end_ ? std::optional(size) : std::nullopt;
  }

  // Reads an atom item. `maker` has a heap's `begin_atom` and `finish_atom`.
  template <typename Maker>
  [[gnu::always_inline]] Noun take_atom(uint64_t bits, Maker& maker) {
    const std::optional<uint64_t> size = take_size(atom_tag, bits);
    if (!size) return none;
    const Noun atom =
        *size <= word_bits
            ? Noun::direct(low_bits(peek(), *size))
            : maker.finish_atom(read_long(*size, maker.begin_atom((*size + 63) / 64)));
    position_ += *size;
    return atom;
  }

  // Reads a reference, and gives the position that it names; `end` if that is not before the end.
  [[gnu::always_inline]] uint64_t take_reference(uint64_t bits) {
    const std::optional<uint64_t> size = take_size(reference_tag, bits);
    if (!size) return end_;
    const uint64_t target = low_bits(peek(), std::min(*size, word_bits));
    const uint64_t stop = position_ + *size;
    // The number may have leading zeros.
    for (position_ += word_bits; position_ < stop; position_ += word_bits) {
      if (low_bits(peek(), std::min(stop - position_, word_bits)) != 0) return end_;
    }
    position_ = stop;
    return std::min(target, end_);
  }

 private:
  [[nodiscard, gnu::always_inline]] uint64_t word_at(size_t byte) const {
    uint64_t word = 0;
    if (byte + sizeof word <= bytes_.size()) [[likely]] {
      std::memcpy(&word, bytes_.data() + byte, sizeof word);
    } else if (byte < bytes_.size()) {
      std::memcpy(&word, bytes_.data() + byte, bytes_.size() - byte);
    }
    return word;
  }

  [[nodiscard]] std::span<uint64_t> read_long(uint64_t size, std::span<uint64_t> limbs) const {
    const uint64_t shift = position_ % 8;
    size_t byte = position_ / 8;
    uint64_t word = word_at(byte);
    for (uint64_t& limb : limbs) {
      const uint64_t next = word_at(byte += sizeof word);
      limb = word >> shift | next << 1 << (63 - shift);
      word = next;
    }
    if (size % 64 != 0) limbs.back() = low_bits(limbs.back(), size % 64);
    return limbs;
  }

  std::string_view bytes_;
  uint64_t position_ = 0;
  uint64_t end_;
};

// Some of the items that start within one word of a jam. They are numbered in order, and counting
// bits finds the number of any of them.
struct Starts {
  void add(uint64_t position, size_t number) {
    if (bits == 0) first_number = number;
    bits |= uint64_t{1} << position % 64;
  }
  [[nodiscard]] bool has(uint64_t position) const { return (bits >> position % 64 & 1) != 0; }
  [[nodiscard]] size_t number_of(uint64_t position) const {
    return first_number + std::popcount(low_bits(bits, position % 64));
  }

  uint64_t bits;
  size_t first_number;
};

}  // namespace fief::jam_bits
