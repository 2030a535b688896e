#include "serf/nock/liveness.hpp"

#include <algorithm>

namespace fief::ir {

// Jumps go forward, so one pass from the end is enough.
Liveness::Liveness(Function& function)
    : width_(function.register_count / 64 + 1),
      pressure_(function.parameter_count),
      sets_(function.instructions.size() * width_),
      label_index_(function.label_count) {
  std::vector<Instruction>& instructions = function.instructions;
  std::vector<uint64_t> live(width_);
  size_t live_count = 0;
  const auto is_live = [&](Operand reg) { return (live[reg / 64] >> (reg % 64) & 1) != 0; };
  const auto set_live = [&](Operand reg, bool value) {
    if (is_constant(reg) || is_live(reg) == value) return;
    live[reg / 64] ^= uint64_t{1} << (reg % 64);
    live_count += value ? 1 : -1;
  };

  size_t kept = instructions.size();
  for (size_t index = instructions.size(); index-- > 0;) {
    Instruction instruction = instructions[index];
    if (has_trait(instruction.op, pure) && !is_live(instruction.result)) continue;
    if (has_trait(instruction.op, leaves)) {
      std::fill(live.begin(), live.end(), 0);
      live_count = 0;
    }
    if (has_trait(instruction.op, jumps)) {
      const size_t target = label_index_[instruction.label];
      const Operand brought = instructions[target].result;
      for_each_live_after(target, [&](Operand reg) {
        if (reg != brought) set_live(reg, true);
      });
      if (brought == no_result && instruction.op == Op::jump) instruction.operand_count = 0;
    }
    --kept;
    if (instruction.op == Op::label) {
      label_index_[instruction.label] = kept;
      if (instruction.result != no_result && !is_live(instruction.result)) {
        instruction.result = no_result;
      }
    }
    instructions[kept] = instruction;
    std::copy(live.begin(), live.end(), &sets_[kept * width_]);
    for (const Operand operand : function.operands_of(instruction)) set_live(operand, true);
    for (const Operand pin : function.pins_of(instruction)) set_live(pin, true);
    pressure_ = std::max(pressure_, live_count + 1);
    set_live(instruction.result, false);
  }

  instructions.erase(instructions.begin(), instructions.begin() + static_cast<ptrdiff_t>(kept));
  deleted_count_ = kept;
  for (size_t& index : label_index_) index -= kept;
}

}  // namespace fief::ir
