#include "serf/pill/revive.hpp"

#include <vector>

namespace fief {
namespace {

// A registration looks only at the battery and the parent, so the rest of the core can be 0.
Noun bare_core(Heap& heap, Noun battery, uint64_t parent_axis, Noun parent) {
  Noun payload = parent;
  for (uint64_t axis = parent_axis; axis > 3; axis /= 2) {
    payload = axis % 2 == 0 ? heap.tuple(payload, 0) : heap.tuple(0, payload);
  }
  return heap.cell(battery, payload);
}

}  // namespace

Noun reviving_event(Heap& heap, Noun kernel, const Registry& registry) {
  std::vector<Noun> cores;
  std::vector<Noun> hints;
  for (const Registration* one : registry.all()) {
    const bool is_root = one->parent == nullptr;
    const Noun parent = is_root ? one->payload : cores[one->parent->index];
    const Noun clue = heap.tuple(
        one->name, is_root ? heap.tuple(1, 0) : heap.tuple(0, one->parent_axis), one->hooks);
    cores.push_back(bare_core(heap, one->battery, one->parent_axis, parent));
    hints.push_back(heap.tuple(11, heap.tuple("fast", 1, clue), 1, cores.back()));
  }
  // The lifecycle formula's product is a gate, whose context is the kernel.
  Noun formula = heap.tuple(1, 0, 0, kernel);
  for (size_t i = hints.size(); i-- > 0;) formula = heap.tuple(7, hints[i], formula);
  return formula;
}

}  // namespace fief
