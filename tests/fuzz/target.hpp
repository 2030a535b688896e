// The fuzz targets. scripts/fuzz runs each under libFuzzer; the test suite runs each briefly.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fief::fuzz {

struct Target {
  // Aborts if the input shows a fault.
  void (*run)(std::string_view input);
  // Good inputs to start from.
  std::vector<std::string> (*seeds)();
};

extern const Target cue_target;
extern const Target newt_target;
extern const Target text_target;
extern const Target control_target;
extern const Target log_target;
extern const Target loom_target;
extern const Target nock_target;

// Removes a number from the front of `input`, which reads as zeros past its end.
template <typename Number = uint8_t>
Number take(std::string_view& input) {
  Number number = 0;
  input.remove_prefix(input.copy(reinterpret_cast<char*>(&number), sizeof number));
  return number;
}

inline std::string_view take_bytes(std::string_view& input, size_t count) {
  const std::string_view bytes = input.substr(0, count);
  input.remove_prefix(bytes.size());
  return bytes;
}

}  // namespace fief::fuzz
