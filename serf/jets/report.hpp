// The text of `king jets`.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "serf/jets/checker.hpp"
#include "serf/jets/registry.hpp"
#include "serf/jets/verdict.hpp"

namespace fief {

struct CoreStatus {
  const Registration* core;  // Null for the code that is under no label.
  Verdict verdict;
  bool is_known;  // Its claim is in the table.
  uint64_t samples;
};

// `checker` is null unless the checking mode is on.
std::vector<std::string> report_lines(Heap& heap, std::span<const CoreStatus> cores,
                                      const Checker* checker);

}  // namespace fief
