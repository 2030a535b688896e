// A machine with its heap and registry, in each of the ways that Nock must give the same results.
#pragma once

#include <string>
#include <vector>

#include "common/noun_text.hpp"
#include "serf/nock/machine.hpp"

namespace fief::test {

struct Setup {
  const char* name;
  Backend backend;
  bool stress;
};

inline const std::vector<Setup> setups = {
    {"native", default_backend(), false},
    {"interpreter", Backend::interpreter, false},
    {"native, stressed", default_backend(), true},
    {"interpreter, stressed", Backend::interpreter, true},
};

struct Engine {
  explicit Engine(const Setup& setup, MachineOptions options = {})
      : heap({.stress = setup.stress}),
        registry(heap, {}),
        machine(heap, registry, (options.backend = setup.backend, options)) {}

  Noun parse(std::string_view text) { return parse_noun(heap, text); }

  Heap heap;
  Registry registry;
  Machine machine;
};

}  // namespace fief::test
