// Turns a load through an atom's word, in native code, into a call of the trap stub.
// Any other fault still kills the process.
#pragma once

#include <cstddef>

#include "serf/nock/x64/code_space.hpp"

namespace fief::x64 {

// Handles this thread's traps in `space` for as long as it lives.
class TrapScope {
 public:
  TrapScope(const CodeSpace& space, const std::byte* stub);
  ~TrapScope();
  TrapScope(const TrapScope&) = delete;
  TrapScope& operator=(const TrapScope&) = delete;

  const CodeSpace& space;
  const std::byte* const stub;

 private:
  const TrapScope* outer_;
};

// False on the few systems that let a program read the legacy vsyscall page, whose addresses are
// also the words of some atoms.
bool do_all_atoms_trap();

}  // namespace fief::x64
