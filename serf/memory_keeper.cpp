#include "serf/memory_keeper.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <fstream>
#include <string>
#include <utility>

#include "common/thread.hpp"

namespace fief {
namespace {

// Writing this much takes a fraction of a second.
constexpr uint64_t max_large_bytes = uint64_t{128} << 20;
constexpr uint64_t max_idle_bytes = uint64_t{24} << 20;
// An idle serf does not go to the disk for less.
constexpr uint64_t min_idle_spill_bytes = uint64_t{4} << 20;

// The sum of the sizes in a file of /proc whose labels start with `prefix`.
uint64_t sum_of(const char* path, std::string_view prefix) {
  std::ifstream words(path);
  uint64_t total = 0;
  for (std::string word; words >> word;) {
    uint64_t kilobytes = 0;
    if (word.starts_with(prefix) && words >> kilobytes) total += kilobytes << 10;
  }
  return total;
}

// Counts the pages of files too, if no other process maps them.
bool is_small_enough_to_idle() {
  return sum_of("/proc/self/smaps_rollup", "Private_") <= max_idle_bytes;
}

}  // namespace

MemoryKeeper::MemoryKeeper(Engine& engine, State& state, Loom& loom, uint64_t max_heap_bytes)
    : engine_(engine),
      state_(state),
      loom_(loom),
      large_bytes_(std::min({max_heap_bytes, max_large_bytes, memory_limit() / 8})),
      check_at_bytes_(large_bytes_) {}

// Each full collection here is paid for by at least half as much allocation.
bool MemoryKeeper::check() {
  Heap& heap = engine_.heap;
  heap.collect(Depth::old);
  const bool has_spilled = heap.bytes_used() > large_bytes_ / 2 && try_spill();
  check_at_bytes_ = std::max(large_bytes_, 2 * heap.bytes_used());
  return has_spilled;
}

bool MemoryKeeper::try_spill() {
  if (loom_.is_read_only()) return false;
  try {
    state_.spill();
    has_complained_ = false;
    return true;
  } catch (const SaveRefused& error) {
    if (!std::exchange(has_complained_, true)) {
      fmt::print(stderr, "serf: {}; new state stays in memory until there is room\n", error.what());
    }
    return false;
  }
}

void MemoryKeeper::save() {
  if (loom_.is_read_only()) return;
  state_.save();
  // A page of the loom that has been written to is private, and a busy serf never rests.
  if (sum_of("/proc/self/status", "RssAnon:") > 2 * large_bytes_) loom_.release_pages();
}

void MemoryKeeper::release_garbage() {
  engine_.heap.shrink();
  malloc_trim(0);
}

void MemoryKeeper::drop_code() {
  state_.kernel().forget_library();
  engine_.machine.forget_code();
}

bool MemoryKeeper::rest() {
  if (!loom_.settle(engine_.heap)) return false;
  release_garbage();
  if (is_small_enough_to_idle()) return true;

  if (engine_.heap.bytes_used() > min_idle_spill_bytes && try_spill()) release_garbage();
  loom_.release_pages();
  if (is_small_enough_to_idle()) return true;

  state_.kernel().forget_library();
  const BlockedSignals blocked;
  engine_.machine.renew();
  release_garbage();
  loom_.release_pages();
  return true;
}

}  // namespace fief
