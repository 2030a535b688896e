// Everything that running Nock takes, set up from the developer switches in the environment.
#pragma once

#include "common/heap.hpp"
#include "serf/jets/registry.hpp"
#include "serf/nock/machine.hpp"

namespace fief {

struct Engine {
  // FIEF_BACKEND and FIEF_PERF_MAP override what `options` say.
  explicit Engine(MachineOptions options);

  Heap heap;
  Registry registry;
  Machine machine;
};

}  // namespace fief
