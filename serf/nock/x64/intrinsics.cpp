// Jets emitted in line, for direct atoms. Anything else, and any crash, goes to the jet itself.
// A direct atom's word is the complement of its value: negative, and ordered the other way.
#include "serf/nock/x64/emitter.hpp"

namespace fief::x64 {

using x86::rax;
using x86::rcx;
using x86::rdx;

bool Emitter::emit_intrinsic(const ir::Instruction& instruction) {
  const auto operands = function_.operands_of(instruction);
  const SlowPath* slow = nullptr;
  switch (instruction.intrinsic) {
    case Intrinsic::none:
      return false;
    case Intrinsic::need: {
      const x86::Gp unit = allocator_.use(operands[0], rdx);
      slow = &add_slow_path();
      as_.cmp(unit, in_context(offsetof(Context, cell_bound)));
      as_.jae(slow->entry);
      as_.mov(rax, x86::qword_ptr(unit, offsetof(Cell, tail)));
      break;
    }
    case Intrinsic::peg:
      slow = &add_slow_path();
      emit_peg(slow->entry);
      break;
    case Intrinsic::mug:
      allocator_.load(rax, allocator_.place_of(operands[0]));
      as_.call(stub_address(Stub::mug));
      break;
    case Intrinsic::lth:
    case Intrinsic::lte:
    case Intrinsic::gth:
    case Intrinsic::gte:
    case Intrinsic::gor:
    case Intrinsic::mor:
      emit_comparison(instruction);
      return true;
    case Intrinsic::add:
    case Intrinsic::sub:
    case Intrinsic::mul:
    case Intrinsic::div:
    case Intrinsic::mod:
    case Intrinsic::con:
    case Intrinsic::dis:
    case Intrinsic::mix: {
      const x86::Gp a = allocator_.use(operands[0], rdx);
      const x86::Gp b = allocator_.use(operands[1], rcx);
      slow = &add_slow_path();
      as_.test(a, b);
      as_.jns(slow->entry);
      emit_arithmetic(instruction.intrinsic, a, b, slow->entry);
      break;
    }
    case Intrinsic::cut:
      slow = &add_slow_path();
      emit_cut(instruction.number, slow->entry);
      break;
    case Intrinsic::dec:
    case Intrinsic::bex:
    case Intrinsic::lsh:
    case Intrinsic::rsh:
    case Intrinsic::end:
    case Intrinsic::met:
    case Intrinsic::cap:
    case Intrinsic::mas: {
      const x86::Gp a = allocator_.use(operands.back(), rdx);
      slow = &add_slow_path();
      emit_bits(instruction, a, slow->entry);
      break;
    }
  }
  if (slow != nullptr) as_.bind(slow->resume);
  take_result();
  return true;
}

void Emitter::emit_arithmetic(Intrinsic intrinsic, const x86::Gp& a, const x86::Gp& b,
                              const asmjit::Label& slow) {
  if (intrinsic == Intrinsic::add) {
    as_.lea(rax, x86::ptr(a, 1));
    as_.add(rax, b);
    as_.jo(slow);
    return;
  }
  as_.mov(rax, a);
  switch (intrinsic) {
    case Intrinsic::sub:
      as_.sub(rax, b);
      as_.jg(slow);
      as_.dec(rax);
      return;
    case Intrinsic::con:
      as_.and_(rax, b);
      return;
    case Intrinsic::dis:
      as_.or_(rax, b);
      return;
    case Intrinsic::mix:
      as_.xor_(rax, b);
      break;
    case Intrinsic::mul:
      as_.mov(rcx, b);
      as_.not_(rax);
      as_.not_(rcx);
      as_.imul(rax, rcx);
      as_.jo(slow);
      break;
    default:
      as_.mov(rcx, b);
      as_.not_(rax);
      as_.xor_(rcx, -1);
      as_.jz(slow);
      as_.xor_(x86::edx, x86::edx);
      as_.div(rcx);
      if (intrinsic == Intrinsic::mod) as_.mov(rax, rdx);
  }
  as_.not_(rax);
}

// The jets of one atom, after any constant size.
void Emitter::emit_bits(const ir::Instruction& instruction, const x86::Gp& a,
                        const asmjit::Label& slow) {
  const Intrinsic intrinsic = instruction.intrinsic;
  const uint32_t bits = std::min(instruction.number, 63U);
  if (intrinsic == Intrinsic::dec) {
    as_.lea(rax, x86::ptr(a, 1));
    as_.test(rax, rax);
    as_.jns(slow);
    return;
  }
  // From here rax is the value, which for anything but a direct atom is negative.
  as_.mov(rax, a);
  as_.xor_(rax, -1);
  as_.js(slow);
  switch (intrinsic) {
    case Intrinsic::bex:
      as_.cmp(rax, 63);
      as_.jae(slow);
      as_.mov(x86::ecx, x86::eax);
      as_.mov(x86::eax, 1);
      as_.shl(rax, x86::cl);
      break;
    case Intrinsic::lsh:
      as_.mov(rcx, Noun::max_direct >> bits);
      as_.cmp(rax, rcx);
      as_.ja(slow);
      as_.shl(rax, bits);
      break;
    case Intrinsic::rsh:
      as_.shr(rax, bits);
      break;
    case Intrinsic::end:
      as_.mov(rcx, (uint64_t{1} << bits) - 1);
      as_.and_(rax, rcx);
      break;
    case Intrinsic::met:
      as_.lea(rax, x86::ptr(rax, rax, 0, 1));
      as_.bsr(rax, rax);
      as_.add(x86::eax, instruction.number - 1);
      as_.shr(x86::eax, std::countr_zero(instruction.number));
      break;
    default:
      as_.cmp(rax, 2);
      as_.jb(slow);
      as_.bsr(rcx, rax);
      if (intrinsic == Intrinsic::mas) as_.btr(rax, rcx);
      as_.dec(x86::ecx);
      if (intrinsic == Intrinsic::mas) {
        as_.bts(rax, rcx);
      } else {
        as_.shr(rax, x86::cl);
      }
  }
  as_.not_(rax);
}

// With n for the steps in b, (peg a b) is (a - 1) * 2^n + b.
void Emitter::emit_peg(const asmjit::Label& slow) {
  const auto operands = function_.operands_of(function_.instructions[index_]);
  const Place b = allocator_.place_of(operands[1]);
  allocator_.load(rax, allocator_.place_of(operands[0]));
  as_.not_(rax);
  as_.dec(rax);
  if (const auto word = allocator_.immediate(b); word && *word < -1) {
    as_.test(rax, rax);
    as_.js(slow);
    as_.imul(rax, rax, std::bit_floor(static_cast<uint32_t>(~*word)));
    as_.jo(slow);
    as_.add(rax, ~*word);
  } else {
    allocator_.load(rdx, b);
    as_.xor_(rdx, -1);
    as_.jle(slow);
    as_.bsr(rcx, rdx);
    as_.xor_(x86::edx, x86::edx);
    as_.bts(rdx, rcx);
    as_.test(rax, rax);
    as_.js(slow);
    as_.imul(rax, rdx);
    as_.jo(slow);
    allocator_.load(rdx, b);
    as_.not_(rdx);
    as_.add(rax, rdx);
  }
  as_.jo(slow);
  as_.not_(rax);
}

// The operands are the block size, the first block, the number of blocks and the atom.
void Emitter::emit_cut(uint32_t block_bits, const asmjit::Label& slow) {
  const auto operands = function_.operands_of(function_.instructions[index_]);
  const auto load_bit_count = [&](ir::Operand blocks) {
    allocator_.load(rcx, allocator_.place_of(blocks));
    as_.not_(rcx);
    as_.cmp(rcx, 63 / block_bits);
    as_.ja(slow);
    as_.shl(x86::ecx, std::countr_zero(block_bits));
  };
  allocator_.load(rax, allocator_.place_of(operands[3]));
  as_.test(rax, rax);
  as_.jns(slow);
  load_bit_count(operands[1]);
  as_.sar(rax, x86::cl);
  load_bit_count(operands[2]);
  as_.mov(rdx, -1);
  as_.shl(rdx, x86::cl);
  as_.or_(rax, rdx);
}

void Emitter::emit_comparison(const ir::Instruction& instruction) {
  const Intrinsic intrinsic = instruction.intrinsic;
  const auto operands = function_.operands_of(instruction);
  const x86::Gp a = allocator_.use(operands[0], rcx);
  const x86::Gp b = allocator_.use(operands[1], rdx);
  const bool admits_equal = intrinsic == Intrinsic::lte || intrinsic == Intrinsic::gte;
  const Condition yes = admits_equal ? Condition::kGE : Condition::kG;
  SlowPath& slow = add_slow_path();
  slow.yes = yes;
  if (intrinsic == Intrinsic::gor || intrinsic == Intrinsic::mor) {
    as_.mov(rax, a);
    as_.mov(rdx, b);
    as_.call(stub_address(intrinsic == Intrinsic::gor ? Stub::gor : Stub::mor));
    as_.jz(slow.entry);
  } else {
    as_.test(a, b);
    as_.jns(slow.entry);
    const bool is_less = intrinsic == Intrinsic::lth || intrinsic == Intrinsic::lte;
    as_.cmp(is_less ? a : b, is_less ? b : a);
  }
  as_.bind(slow.resume);

  // If all that the product is for is the next test, that can use the flags.
  const ir::Instruction& next = function_.instructions[index_ + 1];
  const auto tested = function_.operands_of(next);
  if (next.op == ir::Op::if_same && tested[0] == instruction.result && ir::is_constant(tested[1]) &&
      code_.constants[~tested[1]].is_zero() &&
      !liveness_.is_live_after(index_ + 1, instruction.result)) {
    allocator_.advance(++index_);
    return emit_branch(yes, next);
  }
  as_.set(yes, x86::al);
  as_.movzx(x86::eax, x86::al);
  as_.sub(rax, 2);
  take_result();
}

}  // namespace fief::x64
