#include "common/mug.hpp"

#include <cstring>

#include "common/work_stack.hpp"

namespace fief {
namespace {

uint32_t mug_big(Noun atom) {
  return atom.big()->mug = murmur::mug_bytes(murmur::for_atoms, AtomView(atom).bytes());
}

// The mug of a noun, or 0 for a cell that has yet to be walked.
[[gnu::always_inline]] inline uint32_t shallow_mug(Noun noun) {
  if (noun.is_direct()) return mug_word(noun.value());
  const uint32_t cached = cached_mug(noun);
  return cached != 0 || noun.is_cell() ? cached : mug_big(noun);
}

}  // namespace

uint32_t murmur3(uint32_t seed, std::string_view bytes) {
  uint32_t hash = seed;
  size_t at = 0;
  for (; at + 4 <= bytes.size(); at += 4) {
    uint32_t block = 0;
    std::memcpy(&block, bytes.data() + at, 4);
    hash = murmur::absorb(hash, block);
  }
  uint32_t rest = 0;
  for (size_t i = bytes.size(); i-- > at;) rest = rest << 8 | static_cast<uint8_t>(bytes[i]);
  return murmur::finish(hash ^ murmur::scramble(rest), static_cast<uint32_t>(bytes.size()));
}

uint32_t murmur::mug_bytes(Seed seed, std::string_view bytes) {
  for (uint32_t attempt = 0; attempt < 8; ++attempt) {
    if (const uint32_t folded = fold(murmur3(seed.first + attempt, bytes))) return folded;
  }
  return seed.fallback;
}

uint32_t murmur::mug_bytes(Seed seed, uint64_t word) {
  return mug_bytes(seed, {reinterpret_cast<const char*>(&word), (std::bit_width(word) + 7) / 8});
}

uint32_t compute_mug(Noun indirect) {
  if (indirect.is_big()) return mug_big(indirect);
  struct Waiting {
    Cell* cell;
    uint32_t head_mug;  // 0 while the head is being walked.
  };
  WorkStack<Waiting> waiting;
  Cell* cell = indirect.cell();
  uint32_t head_mug = shallow_mug(cell->head);
  for (;;) {
    uint32_t result = head_mug == 0 ? 0 : shallow_mug(cell->tail);
    if (result == 0) {
      waiting.push({cell, head_mug});
      cell = (head_mug == 0 ? cell->head : cell->tail).cell();
      head_mug = shallow_mug(cell->head);
      continue;
    }
    do {
      result = cell->mug = mug_pair(head_mug, result);
      if (waiting.empty()) return result;
      cell = waiting.top().cell;
      head_mug = waiting.pop().head_mug;
    } while (head_mug != 0);
    head_mug = result;
  }
}

}  // namespace fief
