// Durations counted in buckets, as Prometheus wants them.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

namespace fief {

struct Histogram {
  // In microseconds. One more bucket takes the rest.
  static constexpr std::array<int64_t, 16> bounds = {
      25,     50,     100,    250,     500,     1'000,     2'500,      5'000,
      10'000, 25'000, 50'000, 100'000, 250'000, 1'000'000, 10'000'000, 60'000'000};

  void add(std::chrono::nanoseconds time) {
    const auto holds = [time](int64_t bound) { return time <= std::chrono::microseconds(bound); };
    ++counts[std::ranges::find_if(bounds, holds) - bounds.begin()];
    sum += time;
  }

  std::array<uint64_t, bounds.size() + 1> counts{};
  std::chrono::nanoseconds sum{};
};

}  // namespace fief
