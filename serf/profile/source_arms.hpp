// Which arm each line of a Hoon file is in, judged by indentation.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace fief {

class SourceArms {
 public:
  struct Arm {
    std::string name;  // With those around it, as "+poke:mo". Empty outside any arm.
    uint64_t line = 0;
  };

  explicit SourceArms(std::string_view source);

  // Lines count from 1.
  [[nodiscard]] const Arm& at(uint64_t line) const {
    return std::prev(from_line_.upper_bound(line))->second;
  }

 private:
  std::map<uint64_t, Arm> from_line_{{0, {}}};
};

}  // namespace fief
