// Decides whether a core gets the jet that its label claims. docs/jets.md gives the rules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "serf/jets/identity.hpp"
#include "serf/jets/registry.hpp"

namespace fief {

class Binder {
 public:
  Binder(Heap& heap, const Registry& registry, Registry::Options options)
      : heap_(heap), registry_(registry), options_(options) {}

  // As `Registry::bind`.
  const Jet* bind(const Registration& registration, Noun example);

  // Follows the number of registrations, which come and go at the end.
  void resize(size_t count) { cores_.resize(count); }

  // The verdicts on the current registrations. Those that another release saved are not loaded.
  [[nodiscard]] Noun save() const;
  void load(Noun saved);

 private:
  enum class Verdict : uint8_t { bound, refused, probing, none };

  struct Core {
    Verdict verdict = Verdict::none;
    std::optional<Identity> identity;
  };

  void identify_claimants();
  bool judge(const Registration& registration, Noun example);
  bool passes_probes(const Jet& jet, Noun example);
  // Nothing if the arm runs out of steps.
  std::optional<bool> agrees(const Jet& jet, Noun example, Noun probe, uint64_t steps);
  bool ancestors_pass(const Registration& registration, Noun example);

  Heap& heap_;
  const Registry& registry_;
  Registry::Options options_;
  std::vector<Core> cores_;  // By `Registration::index`.
  // By claim, so that it outlasts a rollback.
  std::map<Identity, bool> probed_;
  size_t depth_ = 0;
};

}  // namespace fief
