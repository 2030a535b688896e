// A kernel that runs whatever Nock it is sent, and some Nock to send it.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace fief::test {

// The card [%do formula] runs on the state and gives [effects state]. A %crud succeeds unless the
// failed event's wire is empty. A query is a formula for the state, and +wish always crashes.
inline constexpr std::string_view obedient_kernel = R"([
  [ [0 0]
    [0 0]
    [[1 2 [0 15] 0 13] [1 0] 0 1]
    [1 6 [5 [1 %crud] 0 54] [6 [3 0 222] [[1 0] 0 7] 0 0] 8 [2 [0 15] 0 55] [0 4] [0 30] 0 5]
    [1 0] 0 1 ]
  0 ])";

inline constexpr std::string_view endless_loop = "[8 [1 9 2 0 1] 9 2 0 1]";

// Makes the list of the numbers from `first` up to `end`, highest first.
inline std::string count_up(uint64_t first, uint64_t end) {
  return fmt::format(
      "[7 [[1 6 [5 [0 12] 0 13] [0 7] 9 2 [0 2] [[4 0 12] 0 13] [0 12] 0 7] 1 [{} {}] 0] 9 2 0 1]",
      first, end);
}

}  // namespace fief::test
