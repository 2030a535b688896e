// Which registers are still needed after each instruction.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "serf/nock/ir.hpp"

namespace fief::ir {

class Liveness {
 public:
  // Also deletes the pure instructions whose results are not needed.
  explicit Liveness(Function& function);

  [[nodiscard]] bool is_live_after(size_t index, Operand reg) const {
    return (sets_[row_of(index) + reg / 64] >> (reg % 64) & 1) != 0;
  }
  [[nodiscard]] bool is_live_at_label(uint32_t label, Operand reg) const {
    return is_live_after(label_index_[label], reg);
  }
  [[nodiscard]] size_t index_of_label(uint32_t label) const { return label_index_[label]; }

  // After a test, this is what either way needs.
  template <typename Visit>
  void for_each_live_after(size_t index, Visit visit) const {
    for (size_t word = 0; word < width_; ++word) {
      for (uint64_t bits = sets_[row_of(index) + word]; bits != 0; bits &= bits - 1) {
        visit(static_cast<Operand>(64 * word + std::countr_zero(bits)));
      }
    }
  }

  // The most registers that are needed at once.
  [[nodiscard]] size_t pressure() const { return pressure_; }

 private:
  // Rows are filled from the end, and the deleted instructions leave the first ones unused.
  [[nodiscard]] size_t row_of(size_t index) const { return (index + deleted_count_) * width_; }

  size_t width_;
  size_t deleted_count_ = 0;
  size_t pressure_ = 0;
  std::vector<uint64_t> sets_;
  std::vector<size_t> label_index_;
};

// Visits, once each, the registers that must survive an instruction: those needed after it, and
// its pins.
template <typename Visit>
void for_each_kept(const Function& function, const Liveness& liveness, size_t index, Visit visit) {
  const Instruction& instruction = function.instructions[index];
  liveness.for_each_live_after(index, [&](Operand reg) {
    if (reg != instruction.result) visit(reg);
  });
  const std::span<const Operand> pins = function.pins_of(instruction);
  for (auto pin = pins.begin(); pin != pins.end(); ++pin) {
    if (!liveness.is_live_after(index, *pin) && std::find(pins.begin(), pin, *pin) == pin)
      visit(*pin);
  }
}

}  // namespace fief::ir
