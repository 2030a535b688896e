// Register allocation, done in one pass as the code is emitted.
//
// A value stays where it was made until something needs the register. The first jump to a label
// fixes where values are at that label, and later jumps move them to match.
#pragma once

#include <boost/container/small_vector.hpp>
#include <optional>
#include <span>
#include <vector>

#include "serf/nock/linker.hpp"
#include "serf/nock/liveness.hpp"
#include "serf/nock/x64/abi.hpp"

namespace fief::x64 {

struct Place {
  enum class Kind : uint8_t { reg, slot, constant, scratch };

  bool operator==(const Place&) const = default;

  Kind kind;
  int index;  // Into `noun_registers`, the frame, or the constants. The scratch register is rcx.
};

class Allocator {
 public:
  Allocator(x86::Assembler& assembler, const ir::Function& function, const ir::Liveness& liveness,
            const Code& code, const Arena& arena);

  // Starts on an instruction, and lets go of the values that the one before finished with.
  void advance(size_t index);

  [[nodiscard]] Place place_of(ir::Operand operand) const;
  // A value can be in a register and a slot at once, and the collector must update both.
  template <typename Visit>
  void for_each_place(ir::Operand value, Visit visit) const {
    if (const int reg = register_of(value); reg >= 0) visit(Place{Place::Kind::reg, reg});
    if (const int slot = slot_of(value); slot >= 0) visit(Place{Place::Kind::slot, slot});
  }
  // The value as a 32-bit immediate, if it is such a constant.
  [[nodiscard]] std::optional<int32_t> immediate(Place place) const;
  void load(const x86::Gp& to, Place from);
  // May overwrite rax.
  void store(const x86::Mem& to, Place from);

  // A register that holds the operand: its own, or `scratch` for a constant.
  x86::Gp use(ir::Operand operand, const x86::Gp& scratch);
  // A register for this instruction's result. It may be an operand's, if that dies here.
  x86::Gp define();

  // Before a call: puts every value that must survive it in a slot.
  void spill_kept();
  void forget_registers();
  // Moves operands to the argument registers. Overwrites rax and rcx.
  void pass(std::span<const ir::Operand> arguments);

  // Whether a jump to the label needs no moves.
  bool agrees_with(uint32_t label);
  // Moves values to where the label has them. Overwrites rax and rcx.
  void prepare_jump(uint32_t label, std::span<const ir::Operand> brought);
  void arrive(uint32_t label) { state_ = *label_states_[label]; }

  [[nodiscard]] uint32_t slot_count() const { return slot_count_; }

 private:
  static constexpr ir::Operand vacant = -1;

  struct State {
    std::array<ir::Operand, register_count> registers;
    boost::container::small_vector<ir::Operand, 12> slots;
  };

  struct Move {
    Place to;
    Place from;
  };
  using Moves = boost::container::small_vector<Move, 12>;

  [[nodiscard]] int register_of(ir::Operand value) const;
  [[nodiscard]] int slot_of(ir::Operand value) const;
  [[nodiscard]] bool is_needed_here(ir::Operand value) const;
  [[nodiscard]] size_t next_use(ir::Operand value) const;
  [[nodiscard]] x86::Mem address_of(Place place) const;
  int take_register(ir::Operand value, bool is_result);
  int vacant_slot(State& state);
  void spill(int reg);
  void settle(uint32_t label, std::span<const ir::Operand> brought);
  Moves moves_for(uint32_t label, std::span<const ir::Operand> brought);
  void emit_move(Place to, Place from);
  void emit_moves(Moves&& moves);

  x86::Assembler& assembler_;
  const ir::Function& function_;
  const ir::Liveness& liveness_;
  const Code& code_;
  const Arena& arena_;
  size_t index_ = 0;
  size_t first_slot_;
  uint32_t slot_count_;
  State state_;
  std::vector<std::optional<State>> label_states_;
  std::vector<int> preferred_;  // The argument register in which each value is next passed.
};

}  // namespace fief::x64
