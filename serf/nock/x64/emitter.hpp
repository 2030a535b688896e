// Emits the x86-64 code for one function. abi.hpp has the conventions.
#pragma once

#include <vector>

#include "serf/nock/x64/allocator.hpp"

namespace fief::x64 {

class Emitter {
 public:
  // With `traps_suffice`, a load is left to trap on an atom, with no check before it.
  Emitter(x86::Assembler& assembler, const ir::Function& function, const ir::Liveness& liveness,
          Code& code, const Arena& arena, bool traps_suffice);

  void emit();

 private:
  using Condition = x86::CondCode;
  using Places = boost::container::small_vector<Place, 4>;

  // The rare case of an instruction, which is emitted after the function's end.
  struct SlowPath {
    asmjit::Label entry;
    asmjit::Label resume;  // Not valid after a crash.
    size_t site;
    Places arguments;
    // For a comparison: resume with flags for which this holds if the product is yes.
    std::optional<Condition> yes = {};
  };

  // emitter.cpp
  void emit_prologue();
  void emit_instruction(const ir::Instruction& instruction);
  void emit_load(const ir::Instruction& instruction);
  void emit_cons(const ir::Instruction& instruction);
  void emit_restamp(const ir::Instruction& instruction);
  void emit_test(const ir::Instruction& instruction);
  void emit_branch(Condition holds, const ir::Instruction& test);
  void emit_call(const ir::Instruction& instruction);
  void emit_dispatch_lookup(const ir::Instruction& instruction);
  void emit_service(size_t site, const Places& arguments);
  void emit_frame_change(bool is_entering);
  void emit_marker(size_t site);
  void compare(const x86::Gp& left, ir::Operand right);
  void take_result();
  void commit_heap();
  void finish();
  size_t add_site();
  Places operand_places();
  // Requires that the operands are where they will stay until `resume`.
  SlowPath& add_slow_path();
  asmjit::Label add_crash_path();

  // intrinsics.cpp. Each leaves the product in rax, or else flags.
  bool emit_intrinsic(const ir::Instruction& instruction);
  void emit_arithmetic(Intrinsic intrinsic, const x86::Gp& a, const x86::Gp& b,
                       const asmjit::Label& slow);
  void emit_bits(const ir::Instruction& instruction, const x86::Gp& a, const asmjit::Label& slow);
  void emit_peg(const asmjit::Label& slow);
  void emit_cut(uint32_t block_bits, const asmjit::Label& slow);
  void emit_comparison(const ir::Instruction& instruction);

  x86::Assembler& as_;
  const ir::Function& function_;
  const ir::Liveness& liveness_;
  Code& code_;
  const Arena& arena_;
  const bool traps_suffice_;
  Allocator allocator_;
  size_t index_ = 0;
  bool is_reachable_ = true;
  bool has_frame_ = false;
  bool has_small_frame_ = false;
  // Bytes of cells written above the heap register, which is moved once for several.
  int32_t allocated_ = 0;
  asmjit::Label entry_;
  asmjit::Label start_;  // Of each turn of a loop.
  std::vector<asmjit::Label> labels_;
  std::vector<Site> sites_;
  std::vector<SlowPath> slow_paths_;
  // What is filled in at the end: the ends of instructions that hold the frame's size; markers.
  std::vector<size_t> frame_changes_;
  std::vector<std::pair<size_t, size_t>> markers_;
};

// The most that a trap can find allocated above the heap register.
constexpr int32_t max_uncommitted_bytes = 120;

}  // namespace fief::x64
