#include "serf/jets/order.hpp"

#include "common/work_stack.hpp"

namespace fief::jets {

Noun to_map(Heap& heap, std::span<Noun> pairs) {
  std::ranges::stable_sort(pairs, [](Noun a, Noun b) { return !gor(b.head(), a.head()); });
  WorkStack<Noun> spine;  // The path from the root to the greatest key so far.
  for (size_t i = 0; i < pairs.size(); ++i) {
    const Noun key = pairs[i].head();
    if (i + 1 < pairs.size() && equal(key, pairs[i + 1].head())) continue;
    Noun left;
    while (!spine.empty() && mor(key, spine.top().head().head())) left = spine.pop();
    const Noun node = heap.tuple(pairs[i], left, 0);
    if (!spine.empty()) spine.top().tail().cell()->tail = node;
    spine.push(node);
  }
  Noun root;
  while (!spine.empty()) root = spine.pop();
  return root;
}

}  // namespace fief::jets
