#include "serf/jets/atoms.hpp"

#include <gmp.h>

#include <cstring>
#include <new>

namespace fief::jets {
namespace {

// Fills `to` from its end with the start of `bytes`, and then with zeros.
void write_reversed(std::string_view bytes, std::span<uint8_t> to) {
  bytes = bytes.substr(0, to.size());
  uint8_t* next = std::fill_n(to.data(), to.size() - bytes.size(), 0);
#pragma GCC unroll 4
  for (size_t words = bytes.size() / 8; words > 0; --words) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.end() - sizeof word, sizeof word);
    word = __builtin_bswap64(word);
    std::memcpy(next, &word, sizeof word);
    next += sizeof word;
    bytes.remove_suffix(sizeof word);
  }
  std::ranges::reverse_copy(bytes, next);
}

// Copies `count` limbs from bit `from` up, which must have a bit after them. It may also write to
// the next limb, with bits that belong there.
void copy_limbs(const uint64_t* source, uint64_t from, size_t count, uint64_t* to) {
  if (from % 8 == 0) {
    // The nursery is larger than the near caches, so asking for it early beats one `memcpy`.
    const char* bytes = reinterpret_cast<const char*>(source) + from / 8;
    for (; count > 128; count -= 8, to += 8, bytes += 64) {
      __builtin_prefetch(to + 128, 1);
      std::memcpy(to, bytes, 64);
    }
    std::memcpy(to, bytes, 8 * count);
  } else {
    mpn_rshift(to, source + from / 64, static_cast<mp_size_t>(count + 1), from % 64);
  }
}

}  // namespace

int compare(Noun a, Noun b) {
  if (both_direct(a, b)) return a.is(b) ? 0 : a.value() < b.value() ? -1 : 1;
  const AtomView left(a);
  const AtomView right(b);
  if (left.size() != right.size()) return left.size() < right.size() ? -1 : 1;
  return mpn_cmp(left.data(), right.data(), static_cast<mp_size_t>(left.size()));
}

Noun slice(Heap& heap, Noun atom, uint64_t from, uint64_t count) {
  if (atom.is_direct()) {
    const uint64_t rest = from < 64 ? atom.value() >> from : 0;
    return Noun::direct(count < 64 ? low_bits(rest, count) : rest);
  }
  const AtomView view(atom);
  const uint64_t length = view.bit_count();
  if (from >= length) return {};
  count = std::min(count, length - from);
  if (count < 64) return Noun::direct(low_bits(word_at(view.limbs(), from), count));
  if (count == length) return atom;

  const std::span<uint64_t> room = heap.begin_atom(limbs_for(count));
  const size_t whole = room.size() - 1;
  copy_limbs(view.data(), from, whole, room.data());
  room.back() = word_at(view.limbs(), from + 64 * whole) & (UINT64_MAX >> (-count % 64));
  return heap.finish_atom(room);
}

PaddedBytes::PaddedBytes(Heap& heap, Noun atom, uint64_t count)
    : atom_(atom), bytes_(atom_.bytes().substr(0, count)) {
  if (bytes_.size() == count) return;
  heap.need_room(count);
  padded_.reserve(count);
  padded_.assign(bytes_).resize(count);
  bytes_ = padded_;
}

void write_big_endian(Noun atom, std::span<uint8_t> to) {
  write_reversed(AtomView(atom).bytes(), to);
}

Bytes big_endian(Heap& heap, Noun atom, uint64_t count) {
  heap.need_room(count);
  Bytes reversed(count);
  write_big_endian(atom, reversed);
  return reversed;
}

Noun from_big_endian(Heap& heap, std::span<const uint8_t> bytes) {
  return make_bytes(heap, bytes.size(), [bytes](std::span<uint8_t> to) {
    write_reversed({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, to);
  });
}

void stream_bytes(Heap& heap, Noun atom, uint64_t count, Order order, const PieceVisitor& visit) {
  // No atom is so long.
  if (count > 8 * Heap::max_atom_limbs) throw std::bad_alloc();
  const AtomView view(atom);
  const std::string_view bytes = view.bytes().substr(0, count);
  std::array<uint8_t, 8192> buffer;
  for (uint64_t done = 0; done < count;) {
    if (done != 0) heap.checkpoint();
    const bool is_in_place = order == Order::low_first && done < bytes.size();
    const size_t size = is_in_place ? std::min<uint64_t>(bytes.size() - done, 1 << 20)
                                    : std::min<uint64_t>(count - done, buffer.size());
    const uint64_t from = order == Order::low_first ? done : count - done - size;
    if (!is_in_place) {
      write_reversed(bytes.substr(std::min(from, bytes.size())), std::span(buffer).first(size));
    }
    visit(is_in_place ? reinterpret_cast<const uint8_t*>(&bytes[from]) : buffer.data(), size);
    done += size;
  }
}

void AtomBuilder::put_limbs(uint64_t to, Noun atom, uint64_t count, uint64_t from) {
  const AtomView view(atom);
  const uint64_t length = view.bit_count();
  if (from >= length) return;
  count = std::min(count, length - from);
  // After the first round, each one fills a limb.
  while (count > 0) {
    const uint64_t taken = std::min(count, 64 - to % 64);
    prepare(to / 64);
    room_[to / 64] |= (word_at(view.limbs(), from) & (UINT64_MAX >> (64 - taken))) << (to % 64);
    to += taken;
    from += taken;
    count -= taken;
    if (const size_t whole = count / 64; whole > 4) {
      copy_limbs(view.data(), from, whole - 1, &room_[to / 64]);
      ready_ = std::max(ready_, to / 64 + whole - 1);
      to += 64 * (whole - 1);
      from += 64 * (whole - 1);
      count -= 64 * (whole - 1);
    }
  }
}

Noun split(Heap& heap, Noun atom, uint64_t width) {
  const uint64_t length = bit_count(atom);
  heap.need_room(length / width * sizeof(Cell));
  ListBuilder pieces(heap);
  const AtomView view(atom);
  if (width == 8) {
    for (const uint8_t byte : view.bytes()) pieces.add(Noun::direct(byte));
  } else if (width < 64) {
    for (uint64_t from = 0; from < length; from += width) {
      pieces.add(Noun::direct(low_bits(word_at(view.limbs(), from), width)));
    }
  } else {
    for (uint64_t from = 0; from < length; from += width) {
      pieces.add(slice(heap, atom, from, width));
    }
  }
  return pieces.finish();
}

}  // namespace fief::jets
