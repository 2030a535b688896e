// The serf's sampling profiler. Until it is started there is no timer, and no code is different.
#pragma once

#include <optional>

#include "serf/profile/recorder.hpp"

namespace fief {

class Kernel;

class Profiler {
 public:
  static constexpr uint64_t max_rate = 10'000;

  Profiler(Heap& heap, Machine& machine) : heap_(heap), machine_(machine) {}

  // Answers the [%profile command] quiz; docs/operating.md has the commands. Moves nouns.
  Noun obey(Noun command, Kernel& kernel);

 private:
  Heap& heap_;
  Machine& machine_;
  std::optional<CallTree> tree_;
  std::optional<Recorder> recorder_;
};

}  // namespace fief
