// Decides whether a core gets the jet that its label claims. docs/jets.md gives the rules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "serf/jets/identity.hpp"
#include "serf/jets/registry.hpp"
#include "serf/jets/verdict.hpp"

namespace fief {

class Binder {
 public:
  Binder(Heap& heap, const Registry& registry, Registry::Options options)
      : heap_(heap), registry_(registry), options_(options) {}

  // As the registry's.
  const Jet* bind(const Registration& registration, Noun example);
  bool awaits_core(const Registration& registration);

  // The jet that plain Nock may run in place of a core's arm, or null.
  const Jet* function_for(Noun core);
  [[nodiscard]] Verdict verdict(const Registration& core) const {
    return cores_[core.index].verdict;
  }
  // Whether the table of known claims settles it.
  bool is_known(const Registration& registration);

  // Follows the number of registrations, which come and go at the end.
  void resize(size_t count) { cores_.resize(count); }

  // The verdicts on the current registrations. Those that another release saved are not loaded.
  [[nodiscard]] Noun save() const;
  void load(Noun saved);

 private:
  struct Core {
    Verdict verdict;
    std::optional<Identity> identity;
  };

  void identify_claimants();
  Identity claim_of(const Registration& registration);
  Verdict judge(const Registration& registration, Noun example);
  Verdict probe(const Jet& jet, Noun example);
  // Nothing if the arm runs out of steps.
  std::optional<bool> passes(const Jet& jet, Noun example, Noun probe, uint64_t steps);
  bool ancestors_pass(const Registration& registration, Noun example);

  Heap& heap_;
  const Registry& registry_;
  Registry::Options options_;
  std::vector<Core> cores_;  // By `Registration::index`.
  // By claim, so that it outlasts a rollback.
  std::map<Identity, Verdict> probed_;
  size_t depth_ = 0;
};

}  // namespace fief
