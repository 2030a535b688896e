#include "serf/engine.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <cstdlib>
#include <string_view>

#include "common/error.hpp"

namespace fief {
namespace {

// Whether a switch is set to `on`. Unset or empty is the same as `off`.
bool is_on(const char* name, std::string_view on = "1", std::string_view off = "0") {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0' || value == off) return false;
  if (value != on) throw Error(fmt::format("{} must be {} or {}", name, off, on));
  return true;
}

MachineOptions with_switches(MachineOptions options) {
  if (is_on("FIEF_BACKEND", "interpreter", "native")) options.backend = Backend::interpreter;
  options.write_perf_map = is_on("FIEF_PERF_MAP");
  if (is_on("FIEF_PRINT_IR")) {
    options.on_compile = [](std::string_view name, std::string_view ir) {
      fmt::print(stderr, "{}:\n{}\n", name, ir);
    };
  }
  return options;
}

}  // namespace

Engine::Engine(MachineOptions options)
    : heap({.stress = is_on("FIEF_GC_STRESS")}),
      registry(heap, {.use_known_identities = !is_on("FIEF_PROBE_JETS"),
                      .check_jets = is_on("FIEF_CHECK_JETS")}),
      machine(heap, registry, with_switches(std::move(options))) {
  // Jets make and free large tables. Fresh pages for each would double the time of a big jam.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

}  // namespace fief
