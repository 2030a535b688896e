// The stacks that a profiler has seen, merged where they start alike, and the time spent in each.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/noun.hpp"

namespace fief {

// It holds no indirect noun, so it is no root.
struct ProfileFrame {
  Noun kind;              // %nock, %jet or %runtime.
  std::string name;       // For Nock, one that will do if the arm's own is not found.
  uint32_t formula = 0;   // The mug of the arm's formula, if it is known.
  std::string path = {};  // From a %spot hint, as is the line.
  uint32_t line = 0;
};

class CallTree {
 public:
  // Node 0 is the root, and has no frame. A parent comes before its children.
  struct Node {
    uint32_t parent = 0;
    uint32_t frame = 0;
    std::chrono::nanoseconds own_time{};
  };

  CallTree();

  // The number of the frame that has this hash. `describe` gives it, if it is new.
  template <typename Describe>
  uint32_t frame(uint64_t hash, Describe describe) {
    const auto [found, is_new] = frame_numbers_.try_emplace(hash, frames_.size());
    if (is_new) frames_.push_back(describe());
    return found->second;
  }

  // `stack` is innermost first, and not empty.
  void add(std::span<const uint32_t> stack, std::chrono::nanoseconds time);

  [[nodiscard]] const std::vector<ProfileFrame>& frames() const { return frames_; }
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

 private:
  uint32_t child(uint32_t parent, uint32_t frame);

  std::vector<ProfileFrame> frames_;
  std::unordered_map<uint64_t, uint32_t> frame_numbers_;
  std::vector<Node> nodes_;
  std::unordered_map<uint64_t, uint32_t> children_;
};

}  // namespace fief
