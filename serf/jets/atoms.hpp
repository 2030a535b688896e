// What the jets share for reading and building atoms.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/heap.hpp"

namespace fief::jets {

using Limbs = std::span<const uint64_t>;
using Bytes = std::vector<uint8_t>;
using Wide = unsigned __int128;

inline bool both_direct(Noun a, Noun b) { return Noun::from_word(a.word() & b.word()).is_direct(); }

inline bool is_two_atoms(Noun noun) {
  return noun.is_cell() && noun.head().is_atom() && noun.tail().is_atom();
}

inline uint64_t bit_count(Noun atom) {
  return atom.is_direct() ? std::bit_width(atom.value()) : AtomView(atom).bit_count();
}

inline uint64_t byte_count(Noun atom) { return (bit_count(atom) + 7) / 8; }
inline size_t limbs_for(uint64_t bits) { return (bits + 63) / 64; }

// The 64 bits from bit `from` up.
inline uint64_t word_at(Limbs limbs, uint64_t from) {
  const uint64_t index = from / 64;
  if (index >= limbs.size()) return 0;
  const uint64_t next = index + 1 < limbs.size() ? limbs[index + 1] : 0;
  return limbs[index] >> (from % 64) | next << 1 << (63 - from % 64);
}

// The low 128 bits.
inline Wide low_wide(Noun atom) {
  if (atom.is_direct()) return atom.value();
  const uint64_t* limbs = atom.big()->limbs();
  return atom.big()->size == 1 ? limbs[0] : Wide{limbs[1]} << 64 | limbs[0];
}

inline Noun wide_atom(Heap& heap, Wide value) {
  if (value <= Noun::max_direct) return Noun::direct(static_cast<uint64_t>(value));
  const std::span<uint64_t> room = heap.begin_atom(2);
  room[0] = static_cast<uint64_t>(value);
  room[1] = static_cast<uint64_t>(value >> 64);
  return heap.finish_atom(room);
}

// Negative, zero or positive, as `a` is below, at or above `b`.
int compare(Noun a, Noun b);

// `count` bits of `atom`, from bit `from` up.
Noun slice(Heap& heap, Noun atom, uint64_t from, uint64_t count);

// The first `count` bytes of `atom`, with zeros past its end. It copies only if it must pad.
class PaddedBytes {
 public:
  PaddedBytes(Heap& heap, Noun atom, uint64_t count);

  [[nodiscard]] std::string_view view() const { return bytes_; }
  [[nodiscard]] const uint8_t* data() const {
    return reinterpret_cast<const uint8_t*>(bytes_.data());
  }
  [[nodiscard]] size_t size() const { return bytes_.size(); }

 private:
  AtomView atom_;
  std::string padded_;
  std::string_view bytes_;
};

inline Noun from_bytes(Heap& heap, std::span<const uint8_t> bytes) {
  return heap.cord({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

// Writes the low `to.size()` bytes of `atom`, most significant first.
void write_big_endian(Noun atom, std::span<uint8_t> to);
Bytes big_endian(Heap& heap, Noun atom, uint64_t count);
template <size_t count>
std::array<uint8_t, count> big_endian(Noun atom) {
  std::array<uint8_t, count> bytes;
  write_big_endian(atom, bytes);
  return bytes;
}
Noun from_big_endian(Heap& heap, std::span<const uint8_t> bytes);

enum class Order : uint8_t { low_first, high_first };
using PieceVisitor = std::function<void(const uint8_t* bytes, size_t count)>;

// Shows `visit` the low `count` bytes of `atom`, some at a time, with no copy of the whole.
void stream_bytes(Heap& heap, Noun atom, uint64_t count, Order order, const PieceVisitor& visit);

// The atom whose `count` bytes `fill` writes, least significant first.
template <typename Fill>
Noun make_bytes(Heap& heap, uint64_t count, Fill fill) {
  const std::span<uint64_t> room = heap.begin_atom(count / 8 + 1);
  room.back() = 0;
  fill(std::span(reinterpret_cast<uint8_t*>(room.data()), count));
  return heap.finish_atom(room);
}

// Builds an atom of at most `bits` bits from pieces that do not overlap. If they come lowest first,
// the room for a long one is not cleared before it is filled.
class AtomBuilder {
 public:
  AtomBuilder(Heap& heap, uint64_t bits)
      : heap_(heap),
        room_(bits <= 128 ? std::span(small_) : heap.begin_atom(limbs_for(bits))),
        ready_(bits <= 128 ? std::size(small_) : 0) {}
  AtomBuilder(const AtomBuilder&) = delete;
  AtomBuilder& operator=(const AtomBuilder&) = delete;

  // Puts at bit `to` up to `count` bits of `atom`, from bit `from` up. Leading zeros need no room.
  void put(uint64_t to, Noun atom, uint64_t count = UINT64_MAX, uint64_t from = 0) {
    if (!atom.is_direct() || from != 0) return put_limbs(to, atom, count, from);
    put_word(to, count < 64 ? low_bits(atom.value(), count) : atom.value());
  }

  void put_word(uint64_t to, uint64_t word) {
    if (word == 0) return;
    prepare(to / 64 + 1);
    room_[to / 64] |= word << (to % 64);
    if (const uint64_t high = word >> 1 >> (63 - to % 64); high != 0) room_[to / 64 + 1] |= high;
  }

  Noun finish() {
    if (room_.data() == small_) return wide_atom(heap_, Wide{small_[1]} << 64 | small_[0]);
    prepare(room_.size() - 1);
    return heap_.finish_atom(room_);
  }

 private:
  // Clears what is not yet written, up to this limb and a little beyond.
  void prepare(size_t limb) {
    if (limb < ready_) return;
    const size_t end = std::min(limb + 32, room_.size());
    std::fill(room_.data() + ready_, room_.data() + end, 0);
    ready_ = end;
  }
  void put_limbs(uint64_t to, Noun atom, uint64_t count, uint64_t from);

  Heap& heap_;
  uint64_t small_[2] = {0, 0};
  std::span<uint64_t> room_;
  size_t ready_;  // How many limbs are cleared or written.
};

// Builds a list from its first item to its last.
class ListBuilder {
 public:
  explicit ListBuilder(Heap& heap) : heap_(heap) {}
  ListBuilder(const ListBuilder&) = delete;
  ListBuilder& operator=(const ListBuilder&) = delete;

  void add(Noun item) {
    *end_ = heap_.cell(item, {});
    end_ = &end_->cell()->tail;
  }
  [[nodiscard]] Noun finish() const { return list_; }

 private:
  Heap& heap_;
  Noun list_;
  Noun* end_ = &list_;
};

// Applies `Operation` to each pair of limbs.
template <typename Operation>
Noun combine(Heap& heap, Noun a, Noun b) {
  constexpr Operation operation;
  if (both_direct(a, b)) return Noun::direct(operation(a.value(), b.value()));
  const AtomView left(a);
  const AtomView right(b);
  const size_t common = std::min(left.size(), right.size());
  const Limbs excess = (left.size() > common ? left : right).limbs().subspan(common);
  constexpr bool keeps_excess = operation(1, 0) != 0;
  const std::span<uint64_t> room = heap.begin_atom(common + (keeps_excess ? excess.size() : 0));
  std::transform(left.data(), left.data() + common, right.data(), room.data(), operation);
  if (keeps_excess) std::copy_n(excess.data(), excess.size(), room.data() + common);
  return heap.finish_atom(room);
}

// `atom` in pieces of `width` bits, least significant first. Requires width > 0.
Noun split(Heap& heap, Noun atom, uint64_t width);

}  // namespace fief::jets
