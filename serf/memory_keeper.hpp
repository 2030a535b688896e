// Keeps the serf's private memory small between writs, whatever the size of its state.
#pragma once

#include <cstdint>

#include "serf/state.hpp"

namespace fief {

// Every call moves nouns.
class MemoryKeeper {
 public:
  // The heap is spilled at `max_heap_bytes`, or sooner.
  MemoryKeeper(Engine& engine, State& state, Loom& loom, uint64_t max_heap_bytes);

  // Spills the state if the heap is large even without its garbage. True if it did.
  bool spill_if_large() { return engine_.heap.bytes_used() > check_at_bytes_ && check(); }
  // False if the loom may not be written, or has no room. Then the nouns stay where they are.
  bool try_spill();
  // Does nothing if the loom may not be written.
  void save();

  void release_garbage();
  void drop_code();

  // For an idle serf. Gives up what is cheapest to get back, until little enough is left. False if
  // it should be called again later.
  bool rest();

 private:
  bool check();

  Engine& engine_;
  State& state_;
  Loom& loom_;
  uint64_t large_bytes_;
  uint64_t check_at_bytes_;
  bool has_complained_ = false;
};

}  // namespace fief
