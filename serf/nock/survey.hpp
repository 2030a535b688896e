// What a quick look at a formula can tell.
#pragma once

#include <cstdint>
#include <vector>

#include "common/formula.hpp"

namespace fief {

// A guess at whether `noun` is a battery rather than data. It takes constant time.
bool looks_like_battery(Noun noun);

// Guides inlining and the choice of registers. Nothing here has to be exact.
struct FormulaFacts {
  explicit FormulaFacts(Noun formula);

  [[nodiscard]] bool reads_whole(uint64_t axis) const;
  [[nodiscard]] bool edits_below(uint64_t axis) const;

  size_t size = 0;  // Operations that are likely to make code.
  bool calls_own_core = false;
  bool has_fast_hint = false;
  std::vector<uint64_t> reads;  // Axes of the subject.
  std::vector<uint64_t> edits;
};

}  // namespace fief
