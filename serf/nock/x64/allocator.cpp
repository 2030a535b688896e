#include "serf/nock/x64/allocator.hpp"

#include <algorithm>

#include "common/error.hpp"

namespace fief::x64 {

using ir::Operand;
using Kind = Place::Kind;

namespace {

template <typename Range>
int index_in(const Range& range, Operand value) {
  const auto found = std::find(range.begin(), range.end(), value);
  return found == range.end() ? -1 : static_cast<int>(found - range.begin());
}

}  // namespace

Allocator::Allocator(x86::Assembler& assembler, const ir::Function& function,
                     const ir::Liveness& liveness, const Code& code, const Arena& arena)
    : assembler_(assembler),
      function_(function),
      liveness_(liveness),
      code_(code),
      arena_(arena),
      first_slot_(code.loop_frame != TraceFrame::none ? Code::count_location + 1 : 0),
      slot_count_(static_cast<uint32_t>(first_slot_)),
      label_states_(function.label_count),
      preferred_(function.register_count, -1) {
  state_.registers.fill(vacant);
  state_.slots.resize(first_slot_, vacant);
  for (uint32_t i = 0; i < function.parameter_count; ++i) {
    state_.registers[i] = static_cast<Operand>(i);
  }
  for (size_t index = function.instructions.size(); index-- > 0;) {
    const ir::Instruction& instruction = function.instructions[index];
    const auto arguments = function.arguments_of(instruction);
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (!ir::is_constant(arguments[i])) preferred_[arguments[i]] = static_cast<int>(i);
    }
  }
}

void Allocator::advance(size_t index) {
  index_ = index;
  if (index == 0) return;
  const auto release = [&](Operand& value) {
    if (value != vacant && !liveness_.is_live_after(index - 1, value)) value = vacant;
  };
  std::for_each(state_.registers.begin(), state_.registers.end(), release);
  std::for_each(state_.slots.begin(), state_.slots.end(), release);
}

int Allocator::register_of(Operand value) const { return index_in(state_.registers, value); }

int Allocator::slot_of(Operand value) const { return index_in(state_.slots, value); }

Place Allocator::place_of(Operand operand) const {
  if (ir::is_constant(operand)) return {Kind::constant, ~operand};
  if (const int reg = register_of(operand); reg >= 0) return {Kind::reg, reg};
  const int slot = slot_of(operand);
  ensure(slot >= 0, "a live value has no place");
  return {Kind::slot, slot};
}

std::optional<int32_t> Allocator::immediate(Place place) const {
  if (place.kind != Kind::constant) return std::nullopt;
  const auto word = static_cast<int64_t>(code_.constants[place.index].word());
  if (word != static_cast<int32_t>(word)) return std::nullopt;
  return static_cast<int32_t>(word);
}

x86::Mem Allocator::address_of(Place place) const {
  if (place.kind == Kind::slot) return x86::qword_ptr(x86::rsp, 8 * place.index);
  return in_context(arena_.offset_of(&code_.constants[place.index]));
}

void Allocator::load(const x86::Gp& to, Place from) {
  if (from.kind == Kind::reg) {
    if (noun_registers[from.index] != to) assembler_.mov(to, noun_registers[from.index]);
  } else if (from.kind == Kind::scratch) {
    assembler_.mov(to, x86::rcx);
  } else if (const auto word = immediate(from)) {
    assembler_.mov(to, *word);
  } else {
    assembler_.mov(to, address_of(from));
  }
}

void Allocator::store(const x86::Mem& to, Place from) {
  if (from.kind == Kind::reg) {
    assembler_.mov(to, noun_registers[from.index]);
  } else if (const auto word = immediate(from)) {
    assembler_.mov(to, *word);
  } else {
    load(x86::rax, from);
    assembler_.mov(to, x86::rax);
  }
}

bool Allocator::is_needed_here(Operand value) const {
  return index_in(function_.operands_of(function_.instructions[index_]), value) >= 0;
}

size_t Allocator::next_use(Operand value) const {
  constexpr size_t horizon = 24;
  const size_t end = std::min(function_.instructions.size(), index_ + horizon);
  size_t index = index_ + 1;
  while (index < end && index_in(function_.operands_of(function_.instructions[index]), value) < 0) {
    ++index;
  }
  return index;
}

int Allocator::vacant_slot(State& state) {
  size_t slot = first_slot_;
  while (slot < state.slots.size() && state.slots[slot] != vacant) ++slot;
  if (slot == state.slots.size()) state.slots.push_back(vacant);
  slot_count_ = std::max(slot_count_, static_cast<uint32_t>(state.slots.size()));
  return static_cast<int>(slot);
}

void Allocator::spill(int reg) {
  const Operand value = state_.registers[reg];
  if (slot_of(value) >= 0) return;
  const int slot = vacant_slot(state_);
  state_.slots[slot] = value;
  emit_move({Kind::slot, slot}, {Kind::reg, reg});
}

int Allocator::take_register(Operand value, bool is_result) {
  const auto pins = function_.pins_of(function_.instructions[index_]);
  const auto is_free = [&](int reg) {
    const Operand held = state_.registers[reg];
    // A load that traps has not yet written its result, so even a pin may give way.
    return held == vacant || (!liveness_.is_live_after(index_, held) &&
                              (is_result || (!is_needed_here(held) && index_in(pins, held) < 0)));
  };
  int chosen = preferred_[value];
  // Others go in the last registers, out of the arguments' way.
  for (int reg = register_count - 1; chosen < 0 || !is_free(chosen); --reg) {
    chosen = reg;
    if (reg < 0) break;
  }
  if (chosen < 0) {
    size_t farthest = 0;
    for (int reg = 0; reg < register_count; ++reg) {
      const Operand held = state_.registers[reg];
      if (!is_result && is_needed_here(held)) continue;
      const size_t distance = 2 * next_use(held) + (slot_of(held) >= 0 ? 1 : 0);
      if (distance > farthest) std::tie(farthest, chosen) = std::pair(distance, reg);
    }
    spill(chosen);
  }
  state_.registers[chosen] = value;
  return chosen;
}

x86::Gp Allocator::use(Operand operand, const x86::Gp& scratch) {
  const Place place = place_of(operand);
  if (place.kind == Kind::reg) return noun_registers[place.index];
  const x86::Gp to =
      place.kind == Kind::constant ? scratch : noun_registers[take_register(operand, false)];
  load(to, place);
  return to;
}

x86::Gp Allocator::define() {
  const Operand result = function_.instructions[index_].result;
  if (!liveness_.is_live_after(index_, result)) return x86::rax;
  return noun_registers[take_register(result, true)];
}

void Allocator::spill_kept() {
  ir::for_each_kept(function_, liveness_, index_, [this](Operand value) {
    if (const int reg = register_of(value); reg >= 0) spill(reg);
  });
}

void Allocator::forget_registers() { state_.registers.fill(vacant); }

void Allocator::pass(std::span<const Operand> arguments) {
  Moves moves;
  for (size_t i = 0; i < arguments.size(); ++i) {
    moves.push_back({{Kind::reg, static_cast<int>(i)}, place_of(arguments[i])});
  }
  emit_moves(std::move(moves));
}

// The first jump to a label: its values stay where they are.
void Allocator::settle(uint32_t label, std::span<const Operand> brought) {
  State& state = label_states_[label].emplace(state_);
  const auto release = [&](Operand& value) {
    if (value != vacant && !liveness_.is_live_at_label(label, value)) value = vacant;
  };
  std::for_each(state.registers.begin(), state.registers.end(), release);
  std::for_each(state.slots.begin(), state.slots.end(), release);
  if (brought.empty()) return;

  const Operand result = function_.instructions[liveness_.index_of_label(label)].result;
  const int held_in = ir::is_constant(brought[0]) ? -1 : register_of(brought[0]);
  for (const int reg : {preferred_[result], held_in, index_in(state.registers, vacant)}) {
    if (reg < 0 || state.registers[reg] != vacant) continue;
    state.registers[reg] = result;
    return;
  }
  state.slots[vacant_slot(state)] = result;
}

Allocator::Moves Allocator::moves_for(uint32_t label, std::span<const Operand> brought) {
  if (!label_states_[label]) settle(label, brought);
  const State& wanted = *label_states_[label];
  const Operand result = function_.instructions[liveness_.index_of_label(label)].result;
  Moves moves;
  const auto want = [&](Place place, Operand value, Operand there_now) {
    if (value == result)
      value = brought[0];
    else if (value == vacant)
      return;
    if (ir::is_constant(value) || value != there_now) moves.push_back({place, place_of(value)});
  };
  for (int reg = 0; reg < register_count; ++reg) {
    want({Kind::reg, reg}, wanted.registers[reg], state_.registers[reg]);
  }
  for (size_t slot = 0; slot < wanted.slots.size(); ++slot) {
    want({Kind::slot, static_cast<int>(slot)}, wanted.slots[slot],
         slot < state_.slots.size() ? state_.slots[slot] : vacant);
  }
  return moves;
}

bool Allocator::agrees_with(uint32_t label) { return moves_for(label, {}).empty(); }

void Allocator::prepare_jump(uint32_t label, std::span<const Operand> brought) {
  emit_moves(moves_for(label, brought));
}

void Allocator::emit_move(Place to, Place from) {
  if (to.kind == Kind::slot) {
    store(address_of(to), from);
  } else {
    load(noun_registers[to.index], from);
  }
}

// All at once: a place is written only when no other move still reads it.
void Allocator::emit_moves(Moves&& moves) {
  moves.erase(
      std::remove_if(moves.begin(), moves.end(), [](Move one) { return one.to == one.from; }),
      moves.end());
  while (!moves.empty()) {
    const auto ready = std::find_if(moves.begin(), moves.end(), [&](Move move) {
      return std::none_of(moves.begin(), moves.end(),
                          [&](Move other) { return other.from == move.to; });
    });
    if (ready != moves.end()) {
      emit_move(ready->to, ready->from);
      moves.erase(ready);
      continue;
    }
    const Place in_cycle = moves.front().to;
    load(x86::rcx, in_cycle);
    for (Move& move : moves) {
      if (move.from == in_cycle) move.from = {Kind::scratch, 0};
    }
  }
}

}  // namespace fief::x64
