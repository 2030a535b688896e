// A core of Arvo's shape, and the calls that a runtime makes on it.
#pragma once

#include <optional>
#include <string_view>

#include "serf/engine.hpp"

namespace fief {

// Every call that runs Nock moves nouns. None changes the core: its owner does, with `replace`.
class Kernel {
 public:
  explicit Kernel(Engine& engine);

  [[nodiscard]] bool exists() const { return core_->is_cell(); }
  [[nodiscard]] Noun core() const { return *core_; }
  void replace(Noun core) { core_ = core; }
  // Lets go of what was fetched from a kernel that has since been upgraded.
  void forget_library() { mook_ = Noun{}; }

  // Gives the core that the lifecycle formula makes from a list of events. The first may bring a
  // pill's cache (common/pill.hpp).
  NockResult boot(Noun events);
  // Gives [list([wire card]) core].
  NockResult poke(Noun job);
  NockResult peek(Noun request);
  // Compiles and runs Hoon against the kernel's library.
  NockResult wish(std::string_view hoon);
  // list([name number]), for those of Arvo's layers that +wish knows. Leaves nothing behind in the
  // machine.
  Noun kelvins();

  // [mote tang] for a failed result. Ends the event, and leaves nothing behind in the machine.
  Noun goof(NockResult failure);

 private:
  NockResult call(const Root& formula, Noun sample);
  std::optional<Noun> mook(const Root& trace);

  Heap& heap_;
  Machine& machine_;
  Root core_;
  Root mook_;  // The kernel's +mook, from the first time that it is needed.
  // The formulas that call each arm.
  Root wish_;
  Root peek_;
  Root poke_;
};

// On a list of events: gives a gate whose context is the kernel after them.
Noun lifecycle_formula(Heap& heap);

// A tang for a trace, as far as one can be made without running Nock.
Noun plain_tang(Heap& heap, Noun trace);

}  // namespace fief
