// The few routines through which native code is entered, and through which it reaches C++.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serf/nock/x64/abi.hpp"

namespace fief::x64 {

// A return address on the stack.
using ReturnSlot = const uint8_t**;

// One entry into native code.
struct Run {
  ReturnSlot entry_slot;  // Where the first frame returns to.
  ReturnSlot exit_slot;   // Where the innermost frame has stopped for a service.
  const Site* site;
  Run* outer;
};

// What a service gives. If that is `failed`, the stub returns through `entry_slot` instead.
struct Served {
  Noun result;
  ReturnSlot entry_slot;
};

struct Callbacks {
  void* owner;
  std::byte** heap_top;
  Served (*serve)(void* owner, ReturnSlot exit_slot);
  // The slot holds the address of the load that trapped.
  Served (*trap)(void* owner, ReturnSlot exit_slot);
  // Gives the unit to go on to, compiled. `unit` is the context's `dispatch_miss` after a miss.
  Unit* (*link)(void* owner, Unit* unit, Noun key, uint64_t wanted, Noun* arguments);
};

// Offsets into the emitted code.
struct StubOffsets {
  size_t enter;  // Noun (Context*, Unit*, const Noun* arguments, Run*)
  size_t link;
  size_t trap;
  std::array<size_t, static_cast<size_t>(Stub::mor) + 1> shared;
};

StubOffsets emit_stubs(x86::Assembler& assembler, const Callbacks& callbacks);

}  // namespace fief::x64
