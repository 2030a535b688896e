#include "serf/nock/x64/emitter.hpp"

#include <algorithm>
#include <cstring>

#include "common/error.hpp"

namespace fief::x64 {

using ir::Op;
using ir::Operand;
using x86::rax;
using x86::rcx;
using x86::rdx;

Emitter::Emitter(x86::Assembler& assembler, const ir::Function& function,
                 const ir::Liveness& liveness, Code& code, const Arena& arena, bool traps_suffice)
    : as_(assembler),
      function_(function),
      liveness_(liveness),
      code_(code),
      arena_(arena),
      traps_suffice_(traps_suffice),
      allocator_(assembler, function, liveness, code, arena),
      entry_(as_.newLabel()),
      start_(as_.newLabel()),
      labels_(function.label_count) {
  for (asmjit::Label& label : labels_) label = as_.newLabel();
}

void Emitter::emit() {
  emit_prologue();
  for (index_ = 0; index_ < function_.instructions.size(); ++index_) {
    allocator_.advance(index_);
    const ir::Instruction& instruction = function_.instructions[index_];
    emit_instruction(instruction);
    is_reachable_ = !ir::has_trait(instruction.op, ir::leaves);
  }
  for (const SlowPath& path : slow_paths_) {
    as_.bind(path.entry);
    emit_service(path.site, path.arguments);
    if (!path.resume.isValid()) continue;
    if (path.yes) as_.cmp(rax, *path.yes == Condition::kG ? -2 : -1);
    as_.jmp(path.resume);
  }
  finish();
}

// Every entry and every turn of a loop polls. Between polls, allocation needs no check.
void Emitter::emit_prologue() {
  const auto& instructions = function_.instructions;
  const bool calls = std::any_of(instructions.begin(), instructions.end(), [](const auto& one) {
    return one.op == Op::call || one.op == Op::dispatch;
  });
  const bool counts = code_.loop_frame != TraceFrame::none;
  has_frame_ = calls || counts || liveness_.pressure() > register_count;
  has_small_frame_ = liveness_.pressure() < 14;
  as_.bind(entry_);
  emit_frame_change(true);
  if (counts) as_.mov(x86::qword_ptr(x86::rsp, 8 * Code::count_location), 0);

  Site& site = sites_.emplace_back(Site{.code = &code_, .service = Service::poll});
  for (; site.live_count < function_.parameter_count; ++site.live_count) {
    code_.locations.push_back(static_cast<int16_t>(saved_location(site.live_count)));
  }
  const SlowPath& poll = slow_paths_.emplace_back(SlowPath{as_.newLabel(), as_.newLabel(), 0, {}});
  if (calls) {
    as_.cmp(x86::rsp, in_context(offsetof(Context, stack_limit)));
    as_.jb(poll.entry);
  }
  as_.bind(start_);
  as_.cmp(heap_register, in_context(offsetof(Context, heap_limit)));
  as_.jae(poll.entry);
  as_.bind(poll.resume);
}

void Emitter::emit_frame_change(bool is_entering) {
  if (!has_frame_) return;
  const int placeholder = has_small_frame_ ? 8 : 1 << 16;
  if (is_entering) {
    as_.sub(x86::rsp, placeholder);
  } else {
    as_.add(x86::rsp, placeholder);
  }
  frame_changes_.push_back(as_.offset());
}

void Emitter::emit_marker(size_t site) {
  as_.db(marker_opcode);
  markers_.emplace_back(as_.offset(), site);
  as_.dd(0);
}

void Emitter::finish() {
  code_.frame_size = allocator_.slot_count();
  const uint32_t frame_bytes = 8 * code_.frame_size;
  ensure(has_frame_ ? !has_small_frame_ || frame_bytes < 128 : frame_bytes == 0,
         "a frame outgrew its estimate");
  const size_t size = has_small_frame_ ? 1 : 4;
  for (const size_t end : frame_changes_)
    std::memcpy(as_.bufferData() + end - size, &frame_bytes, size);
  code_.sites.assign(sites_.begin(), sites_.end());
  for (const auto& [offset, site] : markers_) {
    const int32_t site_offset = arena_.offset_of(&code_.sites[site]);
    std::memcpy(as_.bufferData() + offset, &site_offset, sizeof site_offset);
  }
}

size_t Emitter::add_site() {
  const ir::Instruction& instruction = function_.instructions[index_];
  Site& site = sites_.emplace_back(ir::site_for(instruction, code_));
  site.offset = static_cast<uint32_t>(as_.offset());
  const auto add_location = [this](Place place) {
    const bool is_saved = place.kind == Place::Kind::reg;
    code_.locations.push_back(
        static_cast<int16_t>(is_saved ? saved_location(place.index) : place.index));
  };
  for (const Operand pin : function_.pins_of(instruction)) add_location(allocator_.place_of(pin));
  site.pin_count = static_cast<uint16_t>(code_.locations.size() - site.first_location);
  if (ir::has_trait(instruction.op, ir::collects)) {
    ir::for_each_kept(function_, liveness_, index_,
                      [&](Operand value) { allocator_.for_each_place(value, add_location); });
  }
  site.live_count =
      static_cast<uint16_t>(code_.locations.size() - site.first_location - site.pin_count);
  return sites_.size() - 1;
}

Emitter::Places Emitter::operand_places() {
  Places places;
  for (const Operand operand : function_.operands_of(function_.instructions[index_])) {
    places.push_back(allocator_.place_of(operand));
  }
  return places;
}

Emitter::SlowPath& Emitter::add_slow_path() {
  commit_heap();
  return slow_paths_.emplace_back(
      SlowPath{as_.newLabel(), as_.newLabel(), add_site(), operand_places()});
}

asmjit::Label Emitter::add_crash_path() {
  commit_heap();
  return slow_paths_.emplace_back(SlowPath{as_.newLabel(), {}, add_site(), {}}).entry;
}

void Emitter::emit_service(size_t site, const Places& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    allocator_.store(in_context(offsetof(Context, arguments) + sizeof(Noun) * i), arguments[i]);
  }
  as_.call(stub_address(Stub::service));
  emit_marker(site);
}

void Emitter::commit_heap() {
  if (allocated_ != 0) as_.add(heap_register, std::exchange(allocated_, 0));
}

void Emitter::take_result() {
  const x86::Gp result = allocator_.define();
  if (result != rax) as_.mov(result, rax);
}

void Emitter::compare(const x86::Gp& left, Operand right) {
  if (const auto word = allocator_.immediate(allocator_.place_of(right))) {
    as_.cmp(left, *word);
  } else {
    as_.cmp(left, allocator_.use(right, rcx));
  }
}

void Emitter::emit_instruction(const ir::Instruction& instruction) {
  const auto operands = function_.operands_of(instruction);
  switch (instruction.op) {
    case Op::head:
    case Op::tail:
    case Op::checked_head:
    case Op::checked_tail:
      return emit_load(instruction);
    case Op::cons:
      return emit_cons(instruction);
    case Op::restamp:
      return emit_restamp(instruction);
    case Op::increment: {
      const x86::Gp atom = allocator_.use(operands[0], rdx);
      const SlowPath& slow = add_slow_path();
      // Anything but a direct atom with room to grow makes this non-negative.
      as_.lea(rax, x86::ptr(atom, -1));
      as_.test(rax, rax);
      as_.jns(slow.entry);
      as_.bind(slow.resume);
      return take_result();
    }
    case Op::require_no: {
      const x86::Gp value = allocator_.use(operands[0], rdx);
      const asmjit::Label crash = add_crash_path();
      as_.cmp(value, static_cast<int64_t>(Noun::loobean(false).word()));
      as_.jne(crash);
      return;
    }
    case Op::jet:
      if (emit_intrinsic(instruction)) return;
      [[fallthrough]];
    case Op::service:
    case Op::crash:
      commit_heap();
      emit_service(add_site(), operand_places());
      if (instruction.op != Op::crash) take_result();
      return;
    case Op::if_cell:
    case Op::if_same:
    case Op::if_equal:
      return emit_test(instruction);
    case Op::jump: {
      commit_heap();
      allocator_.prepare_jump(instruction.label, operands);
      if (liveness_.index_of_label(instruction.label) != index_ + 1)
        as_.jmp(labels_[instruction.label]);
      return;
    }
    case Op::label:
      if (is_reachable_) {
        commit_heap();
        allocator_.prepare_jump(instruction.label, {});
      }
      as_.bind(labels_[instruction.label]);
      return allocator_.arrive(instruction.label);
    case Op::call:
    case Op::dispatch:
    case Op::tail_call:
    case Op::tail_dispatch:
      return emit_call(instruction);
    case Op::loop:
      commit_heap();
      allocator_.pass(operands);
      if (instruction.sense) as_.inc(x86::qword_ptr(x86::rsp, 8 * Code::count_location));
      as_.jmp(start_);
      return;
    case Op::give:
      commit_heap();
      allocator_.load(rax, allocator_.place_of(operands[0]));
      emit_frame_change(false);
      as_.ret();
      return;
  }
}

// A checked load usually has no check: it traps on an atom, and the trap finds the site by its
// offset.
void Emitter::emit_load(const ir::Instruction& instruction) {
  const x86::Gp cell = allocator_.use(function_.operands_of(instruction)[0], rax);
  if (ir::has_trait(instruction.op, ir::traced)) {
    const Site& last = sites_.back();
    if (!traps_suffice_) {
      const asmjit::Label crash = add_crash_path();
      as_.cmp(cell, in_context(offsetof(Context, cell_bound)));
      as_.jae(crash);
    } else if (last.service != Service::crash || last.frame != instruction.frame ||
               last.pin_count != 0) {
      add_site();
    }
  }
  const bool is_head = instruction.op == Op::head || instruction.op == Op::checked_head;
  as_.mov(allocator_.define(),
          x86::qword_ptr(cell, is_head ? offsetof(Cell, head) : offsetof(Cell, tail)));
}

void Emitter::emit_cons(const ir::Instruction& instruction) {
  if (allocated_ >= max_uncommitted_bytes) commit_heap();
  const auto field = [this](size_t offset) {
    return x86::qword_ptr(heap_register, allocated_ + static_cast<int32_t>(offset));
  };
  const auto parts = function_.operands_of(instruction);
  as_.mov(field(offsetof(Cell, stamp)), instruction.number);
  allocator_.store(field(offsetof(Cell, head)), allocator_.place_of(parts[0]));
  allocator_.store(field(offsetof(Cell, tail)), allocator_.place_of(parts[1]));
  if (allocated_ == 0) {
    as_.mov(allocator_.define(), heap_register);
  } else {
    as_.lea(allocator_.define(), field(0));
  }
  allocated_ += sizeof(Cell);
}

void Emitter::emit_restamp(const ir::Instruction& instruction) {
  const auto operands = function_.operands_of(instruction);
  const x86::Gp cell = allocator_.use(operands[0], rdx);
  as_.mov(x86::eax, x86::dword_ptr(allocator_.use(operands[1], rax), offsetof(Cell, stamp)));
  as_.movzx(x86::ecx, x86::word_ptr(context_register, rax, 1, Arena::fixed_heads_offset));
  as_.test(x86::ecx, instruction.number);
  as_.cmovnz(x86::eax, x86::dword_ptr(context_register, offsetof(Context, no_stamp)));
  as_.mov(x86::dword_ptr(cell, offsetof(Cell, stamp)), x86::eax);
  const x86::Gp result = allocator_.define();
  if (result != cell) as_.mov(result, cell);
}

void Emitter::emit_test(const ir::Instruction& instruction) {
  const auto operands = function_.operands_of(instruction);
  commit_heap();
  const x86::Gp left = allocator_.use(operands[0], rdx);
  if (instruction.op == Op::if_cell) {
    as_.cmp(left, in_context(offsetof(Context, cell_bound)));
    return emit_branch(Condition::kB, instruction);
  }
  if (instruction.op == Op::if_same) {
    compare(left, operands[1]);
    return emit_branch(Condition::kE, instruction);
  }
  const x86::Gp right = allocator_.use(operands[1], rcx);
  const asmjit::Label decided = as_.newLabel();
  as_.cmp(left, right);
  as_.short_().je(decided);
  as_.mov(rax, left);
  as_.or_(rax, right);
  as_.short_().js(decided);
  as_.mov(rax, left);
  as_.mov(rdx, right);
  as_.call(stub_address(Stub::equal));
  as_.bind(decided);
  emit_branch(Condition::kE, instruction);
}

void Emitter::emit_branch(Condition holds, const ir::Instruction& test) {
  const Condition jumps = test.sense ? holds : x86::negateCond(holds);
  if (allocator_.agrees_with(test.label)) {
    as_.j(jumps, labels_[test.label]);
    return;
  }
  const asmjit::Label stay = as_.newLabel();
  as_.j(x86::negateCond(jumps), stay);
  allocator_.prepare_jump(test.label, {});
  as_.jmp(labels_[test.label]);
  as_.bind(stay);
}

// From the key in rdx, finds the unit in rax. After a miss, rcx names the selector.
void Emitter::emit_dispatch_lookup(const ir::Instruction& instruction) {
  if (instruction.sense) {
    as_.mov(x86::ecx, x86::dword_ptr(rdx, offsetof(Cell, stamp)));
  } else {
    as_.mov(rax, rdx);
    as_.cmp(rdx, in_context(offsetof(Context, cell_bound)));
    as_.cmovae(rax, context_register);
    as_.mov(x86::ecx, x86::dword_ptr(rax, offsetof(Cell, stamp)));
  }
  as_.mov(rax, instruction.selector->code);
  as_.add(rcx, rax);
  as_.movzx(x86::eax, x86::cx);
  as_.add(x86::eax, x86::eax);
  const auto line = [](size_t offset) {
    return x86::qword_ptr(context_register, rax, 3,
                          static_cast<int32_t>(offsetof(Context, dispatch) + offset));
  };
  as_.cmp(rcx, line(offsetof(Context::Dispatch, key)));
  as_.mov(rax, line(offsetof(Context::Dispatch, unit)));
  as_.cmovne(rax, in_context(offsetof(Context, dispatch_miss)));
}

void Emitter::emit_call(const ir::Instruction& instruction) {
  const bool is_dispatch = instruction.op == Op::dispatch || instruction.op == Op::tail_dispatch;
  const bool is_tail = ir::has_trait(instruction.op, ir::leaves);
  commit_heap();
  if (!is_tail) allocator_.spill_kept();
  if (is_dispatch) allocator_.load(rdx, allocator_.place_of(function_.operands_of(instruction)[0]));
  allocator_.pass(function_.arguments_of(instruction));
  allocator_.forget_registers();
  const x86::Mem entry = x86::qword_ptr(rax, offsetof(Unit, entry));
  const bool is_recursion = instruction.op == Op::call && instruction.unit == code_.unit;
  if (is_dispatch) {
    emit_dispatch_lookup(instruction);
  } else if (!is_recursion) {
    as_.lea(rax, in_context(arena_.offset_of(instruction.unit)));
  }
  if (is_tail) {
    emit_frame_change(false);
    as_.jmp(entry);
    return;
  }
  if (is_recursion) {
    as_.call(entry_);
  } else {
    as_.call(entry);
  }
  emit_marker(add_site());
  take_result();
}

}  // namespace fief::x64
