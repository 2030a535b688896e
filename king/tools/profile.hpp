// A profile as the king's commands see it: stacks of named arms, and the time spent in each.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "common/noun.hpp"

namespace fief {

inline constexpr uint64_t usual_sample_rate = 1000;

struct Profile {
  enum class Kind : uint8_t { arm, line, jet, runtime };

  struct Frame {
    Kind kind = Kind::arm;
    std::string name;
    std::string file = {};
    uint64_t line = 0;
  };

  // A stack that was sampled: indices of frames, outermost first. Where there is a line, it comes
  // after the innermost arm.
  struct Sample {
    std::vector<uint32_t> stack;
    uint64_t nanoseconds;
  };

  std::vector<Frame> frames;
  std::vector<Sample> samples;
};

// From the serf's answer to %stop. Throws Error if that is not a report.
Profile read_profile(Noun report);

struct ArmTime {
  std::string arm;    // Or a jet's label, or a line.
  std::string place;  // "FILE:LINE", if that is known.
  double self_seconds = 0;
  double total_seconds = 0;
};

// Those with the most time of their own come first.
std::vector<ArmTime> hottest_arms(const Profile& profile);
std::vector<ArmTime> hottest_lines(const Profile& profile);

// Folded stacks if the name ends in .folded, and otherwise speedscope's JSON.
void write_flame_graph(const Profile& profile, const std::filesystem::path& path);

}  // namespace fief
