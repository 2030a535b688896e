// The clue of a %fast hint: [name parent hooks].
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/noun.hpp"

namespace fief {

struct Clue {
  static constexpr uint64_t max_number = (uint64_t{1} << 31) - 1;

  std::string name;
  uint64_t parent_axis = 0;  // 0 for a root.
  Noun hooks;
};

// Nothing for a clue that Vere would skip.
std::optional<Clue> parse_clue(Noun clue);

}  // namespace fief
