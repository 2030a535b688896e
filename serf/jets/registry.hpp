// The cores that %fast hints have named, and the jets that they are bound to.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/heap.hpp"
#include "serf/jets/jet.hpp"

namespace fief {

// A core matches when its battery equals `battery` and: for a root, its payload equals `payload`;
// for any other, the core at `parent_axis` matches `parent`.
struct Registration {
  [[nodiscard]] bool matches(Noun core) const;

  Noun battery;
  Noun payload;
  Noun hooks;  // list([name formula])
  const Registration* parent = nullptr;
  uint64_t parent_axis = 0;
  std::string name;
  size_t index = 0;              // How many registrations are older.
  const Jet* claimed = nullptr;  // The jet of this label, which `Registry::bind` may yet refuse.
};

// No call here collects or runs the compiler, and the registry keeps its own nouns alive.
class Registry {
 public:
  struct Options {
    // Without the table of known identities, every jet has to pass its probes.
    bool use_known_identities = true;
    // Whether whoever runs a jet should then call `check`.
    bool check_jets = false;
  };

  Registry(Heap& heap, Options options);
  ~Registry();

  // Acts on a %fast hint. Gives the core's registration, or null if the hint was of no use.
  // A new core brings with it those that its arms evidently declare (evident.hpp), and so on down.
  const Registration* declare(Noun core, Noun clue);

  // The registrations of a battery, oldest first. Valid until the registry next changes.
  [[nodiscard]] std::span<const Registration* const> with_battery(Noun battery) const;
  // The oldest registration that `core` matches, or null.
  [[nodiscard]] const Registration* find(Noun core) const;
  // Every registration, oldest first.
  [[nodiscard]] std::vector<const Registration*> all() const;
  // The jet to run for `registration`, or null. `example` is a core that matches it, whose
  // samples may be anything.
  const Jet* bind(const Registration& registration, Noun example);
  // Whether `bind` must wait for a real core, because the probes read its context's variables.
  bool awaits_core(const Registration& registration);

  [[nodiscard]] bool is_checking() const;
  // Runs the Nock of a core for which `jet` gave `result`. Gives a [priority tank] to print if they
  // differ, and otherwise 0.
  Noun check(const Jet& jet, Noun core, JetResult result);
  // Counts one tick of processor time in Nock, under the nearest label or none.
  void count_sample(const Registration* nearest);
  // The lines that `king jets` prints, as a list of cords.
  Noun report();

  // Keeps, or forgets, what has been declared since the last call of either.
  void commit();
  void rollback();

  // Calls `listener` for each registration just after it is added, just before it is forgotten,
  // and when it stops awaiting a core.
  void watch(std::function<void(const Registration&)> listener);

  // The registrations, verdicts and samples, for a snapshot. `load` replaces all of them.
  [[nodiscard]] Noun save() const;
  void load(Noun saved);
  // The same in the form of Vere's cold state, for a rock. Bad input throws Error.
  [[nodiscard]] Noun to_cold_state() const;
  void load_cold_state(Noun cold_state);

 private:
  class Table;
  std::unique_ptr<Table> table_;
};

}  // namespace fief
