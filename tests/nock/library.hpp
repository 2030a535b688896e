// A stand-in for the Hoon library, so that jets can be tested without a pill.
//
// Each gate's Nock looks its sample up among the jet's probes, which is enough for the jet to be
// bound. On any other sample it gives 1, so a test can tell whether the jet or the Nock ran.
#pragma once

#include <map>
#include <string>

#include "serf/nock/machine.hpp"

namespace fief::test {

// Has the gates of every intrinsic, and +mink.
class StandInLibrary {
 public:
  StandInLibrary(Heap& heap, Machine& machine);

  // The innermost layer.
  [[nodiscard]] Noun core() const { return *core_; }
  // The formula that gives a jet's gate, on a subject that has the library at `axis`.
  [[nodiscard]] Noun gate_formula(const Jet& jet, uint64_t axis) const;
  [[nodiscard]] const std::vector<const Jet*>& jets() const { return jets_; }

 private:
  struct Arm {
    uint64_t layer_axis;
    uint64_t axis;
  };

  Heap& heap_;
  Root core_;
  std::vector<const Jet*> jets_;
  std::map<const Jet*, Arm> arms_;
};

}  // namespace fief::test
