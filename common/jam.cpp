// An item is `0` and an atom, `1 0` and two items, or `1 1` and the position of an earlier item.
// A number of b bits is written as c zeros, a one, the low c-1 bits of b, and its own b bits,
// where b has c bits. Everything is least significant bit first.
#include "common/jam.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "common/error.hpp"
#include "common/noun_numbering.hpp"
#include "common/work_stack.hpp"

namespace fief {
namespace {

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

  // `bits` has no more than `count` bits, and that is no more than `word_bits`.
  [[gnu::always_inline]] void put(uint64_t bits, uint64_t count) {
    if (position_ > limit_) [[unlikely]] {
      grow(0);
    }
    char* at = bytes_ + position_ / 8;
    const uint64_t word = low_bits(static_cast<uint8_t>(*at), position_ % 8) | bits
                                                                                   << position_ % 8;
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

// Whether a cell is a repeat is known only once its parts are numbered. So each is written out in
// hope, and then taken back if it was one; all its parts were repeats too, so none refers into it.
class Encoder {
 public:
  explicit Encoder(std::string& out) : writer_(out) {}

  void encode(Noun noun) {
    struct Open {
      Noun cell;
      uint64_t position;
      uint32_t head;  // 0 while the head is being written.
    };
    WorkStack<Open> open;
    for (;;) {
      uint32_t number = 0;
      if (noun.is_direct()) {
        number = put_direct(noun);
      } else if (noun.is_big()) {
        number = put_big(noun);
      } else if (number = seen_[noun]; number != 0) {
        writer_.put_number(reference_tag, numbering_.note(number));
      } else {
        open.push({noun, writer_.position(), 0});
        writer_.put(cell_tag.bits, cell_tag.count);
        noun = noun.head();
        continue;
      }
      while (!open.empty() && open.top().head != 0) {
        const Open done = open.pop();
        number = seen_[done.cell] = numbering_.of_cell(done.head, number, done.position);
        if (const uint64_t first = numbering_.note(number); first != done.position) {
          writer_.rewind(done.position);
          writer_.put_number(reference_tag, first);
        }
      }
      if (open.empty()) break;
      open.top().head = number;
      noun = open.top().cell.tail();
    }
    writer_.finish();
  }

 private:
  [[gnu::always_inline]] uint32_t put_direct(Noun atom) {
    const uint32_t number = numbering_.of_direct(atom, writer_.position());
    const uint64_t first = numbering_.note(number);
    if (first == writer_.position() || std::bit_width(atom.value()) <= std::bit_width(first)) {
      writer_.put_number(atom_tag, atom.value());
    } else {
      writer_.put_number(reference_tag, first);
    }
    return number;
  }

  uint32_t put_big(Noun atom) {
    uint32_t& number = seen_[atom];
    if (number == 0) number = numbering_.of_big(atom, writer_.position());
    if (const uint64_t first = numbering_.note(number); first == writer_.position()) {
      writer_.put_big(AtomView(atom));
    } else {
      writer_.put_number(reference_tag, first);
    }
    return number;
  }

  BitWriter writer_;
  NounNumbering numbering_;  // Each note is the position of the noun's first item.
  AddressNumbers seen_;
};

class Decoder {
 public:
  Decoder(Heap& heap, std::string_view bytes)
      : heap_(heap), bytes_(bytes), end_(8 * bytes.size()), starts_(bytes.size() / 8 + 1) {
    items_.reserve(bytes.size() / 2 + 16);
  }

  std::optional<Noun> decode() {
    struct Open {
      size_t item;
      Noun head;
    };
    WorkStack<Open> open;
    for (;;) {
      if (position_ >= end_) return std::nullopt;
      const uint64_t bits = peek();
      Noun noun;
      if ((bits & 3) == cell_tag.bits) {
        open.push({items_.size(), none});
        record(position_, none);
        position_ += cell_tag.count;
        continue;
      }
      if ((bits & 1) == atom_tag.bits) {
        const uint64_t start = position_;
        noun = take_number(atom_tag, bits);
        record(start, noun);
      } else {
        noun = item_at(take_number(reference_tag, bits));
      }
      if (noun.is(none)) return std::nullopt;
      while (!open.empty() && !open.top().head.is(none)) {
        const Open done = open.pop();
        noun = items_[done.item] = heap_.cell(done.head, noun);
      }
      if (open.empty()) return noun;
      open.top().head = noun;
    }
  }

 private:
  static constexpr Noun none = Noun::from_word(0);

  // The items that start within one word of the input. Counting its bits finds any of them.
  struct Starts {
    uint64_t bits;
    size_t first_item;
  };

  [[nodiscard, gnu::always_inline]] uint64_t word_at(size_t byte) const {
    uint64_t word = 0;
    if (byte + sizeof word <= bytes_.size()) [[likely]] {
      std::memcpy(&word, bytes_.data() + byte, sizeof word);
    } else if (byte < bytes_.size()) {
      std::memcpy(&word, bytes_.data() + byte, bytes_.size() - byte);
    }
    return word;
  }
  // At least `word_bits` bits, with zeros past the end.
  [[nodiscard, gnu::always_inline]] uint64_t peek() const {
    return word_at(position_ / 8) >> position_ % 8;
  }

  // `bits` is what `peek` gives at the item's tag.
  [[gnu::always_inline]] Noun take_number(Tag tag, uint64_t bits) {
    bits >>= tag.count;
    const uint64_t width = std::countr_zero(bits);
    if (width == 0) {
      position_ += tag.count + 1;
      return {};
    }
    if (width > 48) return none;
    position_ += tag.count + width + 1;
    const uint64_t size = low_bits(width <= 24 ? bits >> (width + 1) : peek(), width - 1) |
                          uint64_t{1} << (width - 1);
    position_ += width - 1;
    if (position_ + size > end_) return none;
    const Noun atom = size <= word_bits ? Noun::direct(low_bits(peek(), size)) : read_long(size);
    position_ += size;
    return atom;
  }

  Noun read_long(uint64_t size) {
    const std::span<uint64_t> limbs = heap_.begin_atom((size + 63) / 64);
    const uint64_t shift = position_ % 8;
    size_t byte = position_ / 8;
    uint64_t word = word_at(byte);
    for (uint64_t& limb : limbs) {
      const uint64_t next = word_at(byte += sizeof word);
      limb = word >> shift | next << 1 << (63 - shift);
      word = next;
    }
    if (size % 64 != 0) limbs.back() = low_bits(limbs.back(), size % 64);
    return heap_.finish_atom(limbs);
  }

  [[gnu::always_inline]] void record(uint64_t position, Noun item) {
    Starts& starts = starts_[position / 64];
    if (starts.bits == 0) starts.first_item = items_.size();
    starts.bits |= uint64_t{1} << position % 64;
    items_.push_back(item);
  }

  [[nodiscard, gnu::always_inline]] Noun item_at(Noun position) const {
    if (!position.is_direct() || position.value() >= end_) return none;
    const Starts& starts = starts_[position.value() / 64];
    const uint64_t bit = position.value() % 64;
    if ((starts.bits >> bit & 1) == 0) return none;
    return items_[starts.first_item + std::popcount(low_bits(starts.bits, bit))];
  }

  Heap& heap_;
  std::string_view bytes_;
  uint64_t position_ = 0;
  uint64_t end_;
  std::vector<Starts> starts_;
  std::vector<Noun> items_;  // In the order of their positions; `none` for an unfinished cell.
};

}  // namespace

void append_jam(std::string& out, Noun noun) { Encoder(out).encode(noun); }

std::string jam(Noun noun) {
  std::string out;
  append_jam(out, noun);
  return out;
}

std::optional<Noun> try_cue(Heap& heap, std::string_view bytes) {
  return Decoder(heap, bytes).decode();
}

Noun cue(Heap& heap, std::string_view bytes) {
  const std::optional<Noun> noun = try_cue(heap, bytes);
  if (!noun) throw Error("not a jammed noun: it is damaged or cut short");
  return *noun;
}

}  // namespace fief
