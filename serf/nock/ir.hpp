// The intermediate form that both back ends consume.
//
// A function is a list of instructions over registers that are each set once; its parameters are
// the first registers. Jumps only go forward, apart from `loop`, which starts the function again.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "serf/nock/unit.hpp"

namespace fief::ir {

// A register if it is not negative; otherwise the complement of an index into the constants.
using Operand = int32_t;
constexpr Operand no_result = INT32_MIN;

constexpr bool is_constant(Operand operand) { return operand < 0; }

enum Trait : uint8_t {
  plain = 0,
  pure = 1,       // Can be dropped if its result is not used.
  traced = 2,     // Can crash, so its trace frame's pins must be at hand.
  jumps = 4,      // May go to `label`.
  leaves = 8,     // Never reaches the next instruction.
  collects = 16,  // May move nouns, so every live register must be at hand.
};

// clang-format off
#define FIEF_OPERATIONS(X)                                                                        \
  X(head, pure)                    /* cell */                                                     \
  X(tail, pure)                    /* cell */                                                     \
  X(checked_head, traced)          /* noun; crashes on an atom */                                 \
  X(checked_tail, traced)          /* noun; crashes on an atom */                                 \
  X(cons, pure)                    /* head, tail; stamped with `number` */                        \
  X(restamp, pure)                 /* new cell, original; gives the first, with the second's */   \
                                   /* stamp unless that fixes one of the heads in `number` */     \
  X(increment, traced | collects)  /* noun */                                                     \
  X(require_no, traced)            /* noun; crashes unless it is 1 */                             \
  X(jet, traced | collects)        /* its arguments; `number` is a size in bits, if it has one */ \
  X(service, traced | collects)    /* its arguments */                                            \
  X(if_cell, jumps)                /* noun; like the next two, jumps if the test gives `sense` */ \
  X(if_same, jumps)                /* two words */                                                \
  X(if_equal, jumps)               /* two nouns */                                                \
  X(jump, jumps | leaves)          /* the label's result, if it has one */                        \
  X(label, plain)                  /* its result is what the jump brought */                      \
  X(call, traced | collects)       /* arguments for `unit` */                                     \
  X(dispatch, traced | collects)   /* key, arguments; `sense` says that the key is a cell */      \
  X(tail_call, leaves)             /* as for call */                                              \
  X(tail_dispatch, leaves)         /* as for dispatch */                                          \
  X(loop, leaves)                  /* new parameters; `sense` says to count the turn */           \
  X(give, leaves)                  /* the product */                                              \
  X(crash, traced | leaves)
// clang-format on

enum class Op : uint8_t {
#define FIEF_NAME(name, traits) name,
  FIEF_OPERATIONS(FIEF_NAME)
#undef FIEF_NAME
};

constexpr bool has_trait(Op op, Trait trait) {
#define FIEF_TRAITS(name, traits) traits,
  constexpr int table[] = {FIEF_OPERATIONS(FIEF_TRAITS)};
#undef FIEF_TRAITS
  return (table[static_cast<size_t>(op)] & trait) != 0;
}

struct Instruction {
  Op op = Op::crash;
  bool sense = false;
  Service service = Service::none;
  uint8_t operand_count = 0;
  uint32_t first_operand = 0;
  Operand result = no_result;
  int32_t frame = TraceFrame::none;
  union {
    uint32_t label = 0;
    uint32_t number;
  };
  Intrinsic intrinsic = Intrinsic::none;
  union {
    Unit* unit = nullptr;
    Selector* selector;
    const Jet* jet;
  };
};

struct Function {
  [[nodiscard]] std::span<const Operand> operands_of(const Instruction& instruction) const {
    return {operands.data() + instruction.first_operand, instruction.operand_count};
  }
  // What a call or loop passes; nothing for any other instruction.
  [[nodiscard]] std::span<const Operand> arguments_of(const Instruction& instruction) const {
    const Op op = instruction.op;
    if (op == Op::dispatch || op == Op::tail_dispatch) return operands_of(instruction).subspan(1);
    const bool is_call = op == Op::call || op == Op::tail_call || op == Op::loop;
    return is_call ? operands_of(instruction) : std::span<const Operand>();
  }
  [[nodiscard]] std::span<const Operand> pins_of(const Instruction& instruction) const {
    if (instruction.frame == TraceFrame::none || !has_trait(instruction.op, traced)) return {};
    const PinRange range = frame_pins[instruction.frame];
    return {pins.data() + range.first, range.count};
  }

  struct PinRange {
    uint32_t first;
    uint32_t count;
  };

  uint32_t parameter_count = 0;
  uint32_t register_count = 0;
  uint32_t label_count = 0;
  std::vector<Instruction> instructions;
  std::vector<Operand> operands;
  // For each of the code's trace frames: its parents' pins, then its own.
  std::vector<PinRange> frame_pins;
  std::vector<Operand> pins;
};

// The site for a traced instruction, whose locations are the next to be added to `code`.
Site site_for(const Instruction& instruction, const Code& code);

// One line per instruction.
std::string print(const Function& function, const Code& code);

}  // namespace fief::ir
