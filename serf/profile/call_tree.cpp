#include "serf/profile/call_tree.hpp"

namespace fief {
namespace {

// Past this, a sample keeps only its innermost frame, so memory levels off.
constexpr size_t max_nodes = size_t{1} << 20;
constexpr uint32_t overflow_frame = 0;

}  // namespace

CallTree::CallTree() : frames_{{"runtime"_tas, "callers not kept"}}, nodes_(1) {}

void CallTree::add(std::span<const uint32_t> stack, std::chrono::nanoseconds time) {
  uint32_t node = 0;
  if (nodes_.size() >= max_nodes) {
    node = child(node, overflow_frame);
    stack = stack.first(1);
  }
  for (size_t i = stack.size(); i-- > 0;) node = child(node, stack[i]);
  nodes_[node].own_time += time;
}

uint32_t CallTree::child(uint32_t parent, uint32_t frame) {
  const auto [found, is_new] = children_.try_emplace(uint64_t{parent} << 32 | frame, nodes_.size());
  if (is_new) nodes_.push_back({parent, frame});
  return found->second;
}

}  // namespace fief
