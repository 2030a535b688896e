// Atoms as strings of blocks, each of 2^bloq bits.
#pragma once

#include <optional>

#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"

namespace fief::jets {

struct Bloq : Count {
  using Count::Count;

  // The bits in `steps` blocks, capped at `endless`.
  [[nodiscard]] uint64_t bits(uint64_t steps) const {
    const uint64_t shift = std::min<uint64_t>(value, 60);
    return steps > endless >> shift ? endless : steps << shift;
  }
  [[nodiscard]] uint64_t blocks_in(Noun atom) const {
    return atom.is_zero() ? 0 : ((bit_count(atom) - 1) >> std::min<uint64_t>(value, 60)) + 1;
  }
};

struct Piece {
  Noun atom;
  uint64_t bits;
};

// Lays a list's items end to end. `piece_of` gives nothing for an item of the wrong shape.
template <typename PieceOf>
JetResult join(Heap& heap, Noun list, PieceOf piece_of) {
  uint64_t offset = 0;
  uint64_t length = 0;
  Noun rest = list;
  for (; rest.is_cell(); rest = rest.tail()) {
    const std::optional<Piece> piece = piece_of(rest.head());
    if (!piece) return JetResult::decline();
    const uint64_t used = std::min(piece->bits, bit_count(piece->atom));
    if (used != 0) length = offset + used;
    offset = std::min(offset + piece->bits, endless);
  }
  if (!rest.is_zero()) return JetResult::decline();

  AtomBuilder result(heap, length);
  for (offset = 0; offset < length; list = list.tail()) {
    const Piece piece = piece_of(list.head()).value();
    result.put(offset, piece.atom, piece.bits);
    offset += piece.bits;
  }
  return result.finish();
}

// Hoon's +can: each item is [size atom].
inline JetResult join_sized(Heap& heap, Bloq bloq, Noun list) {
  return join(heap, list, [bloq](Noun item) -> std::optional<Piece> {
    if (!is_two_atoms(item)) return std::nullopt;
    return Piece{item.tail(), bloq.bits(Count(item.head()).value)};
  });
}

}  // namespace fief::jets
