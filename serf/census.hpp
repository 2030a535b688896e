// Walks over nouns as they lie in memory, meeting each cell and big atom once.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>

#include "common/noun.hpp"
#include "serf/scratch.hpp"

namespace fief {

// Reads a cell's head or tail off the main thread, where `equal` may be swapping it for an equal.
inline Noun read_part(Noun& place) {
  return std::atomic_ref(place).load(std::memory_order_relaxed);
}

inline uint64_t byte_size(Noun indirect) {
  return indirect.is_cell() ? sizeof(Cell) : indirect.big()->byte_size();
}

// Nouns must not move while a census is in use.
class Census {
 public:
  explicit Census(const std::filesystem::path& scratch_folder) : scratch_(scratch_folder) {}

  // Shows `visit` each cell and big atom of `noun` that no earlier call met.
  template <typename Visit>
  void walk(Noun noun, Visit visit) {
    for (;;) {
      if (!noun.is_direct() && meet(noun)) {
        visit(noun);
        if (noun.is_cell()) {
          const Noun tail = read_part(noun.cell()->tail);
          if (!tail.is_direct()) tails_.push(tail);
          noun = read_part(noun.cell()->head);
          continue;
        }
      }
      if (tails_.empty()) return;
      noun = tails_.pop();
    }
  }

  // The bytes of those.
  uint64_t measure(Noun noun) {
    uint64_t bytes = 0;
    walk(noun, [&](Noun met) { bytes += byte_size(met); });
    return bytes;
  }

 private:
  bool meet(Noun indirect) {
    uint64_t& bits = met_[index_of(indirect) / 64];
    const uint64_t bit = uint64_t{1} << index_of(indirect) % 64;
    const bool is_new = (bits & bit) == 0;
    if (is_new) bits |= bit;
    return is_new;
  }

  Scratch scratch_;
  ScratchTable<uint64_t> met_{scratch_};
  ScratchStack<Noun> tails_{scratch_};
};

}  // namespace fief
