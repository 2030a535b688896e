// How native code uses the x86-64 machine.
//
//   r14            the Context, from which constants, units and sites are 32-bit offsets
//   r15            the top of the heap
//   rax, rcx, rdx  scratch; rax also holds a product, and the Unit being called
//   the other ten  nouns, the arguments first. A call to Nock keeps none; a stub keeps all.
//
// A frame is its slots and then the return address, with no frame pointer. Each call is followed
// by a marker, `test eax, site`, by which the collector and the tracer find their way. Once the
// collector has scanned a frame, it moves the return address past the marker, and will stop there.
#pragma once

#include <asmjit/x86.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "serf/nock/unit.hpp"

namespace fief::x64 {

namespace x86 = asmjit::x86;

constexpr x86::Gpq context_register = x86::r14;
constexpr x86::Gpq heap_register = x86::r15;
constexpr int register_count = 10;
constexpr std::array<x86::Gpq, register_count> noun_registers = {
    x86::rsi, x86::rdi, x86::r8,  x86::r9,  x86::r10,
    x86::r11, x86::rbx, x86::rbp, x86::r13, x86::r12};
// C++ may overwrite this many of those.
constexpr int volatile_count = 6;

// Where the service stub saves a register, as a location in the frame that called it.
constexpr int saved_location(int index) { return index - register_count - 1; }

constexpr uint8_t marker_opcode = 0xa9;
constexpr size_t marker_size = 5;

enum class Stub : uint8_t {
  service,  // Followed by a marker. Gives rax, or does not return.
  equal,    // Of rax and rdx, neither direct; sets the zero flag if so.
  mug,      // Of rax, to rax.
  gor,      // Of rax and rdx: the flags say greater for yes, less for no, equal for a tie in mugs.
  mor,
};

inline x86::Mem in_context(size_t offset) {
  return x86::qword_ptr(context_register, static_cast<int32_t>(offset));
}

inline x86::Mem stub_address(Stub stub) {
  return in_context(offsetof(Context, stubs) + sizeof(void*) * static_cast<size_t>(stub));
}

}  // namespace fief::x64
