// Takes samples of the Nock stack.
//
// A stack can be walked only at a poll, which comes a little after the tick: on entry to the next
// unit, or after a jet. So the callers are read at the poll, but the innermost frame comes from the
// instruction that the tick interrupted. Otherwise each arm's time would go to the one it calls.
#pragma once

#include <string_view>
#include <vector>

#include "serf/nock/sampler.hpp"
#include "serf/profile/call_tree.hpp"
#include "serf/profile/ticker.hpp"

namespace fief {

struct Site;

// Samples the machine's computations into `tree` for as long as it exists.
class Recorder final : private Sampler {
 public:
  Recorder(Machine& machine, CallTree& tree, Nanoseconds period);
  ~Recorder() override;

 private:
  void begin() override { ticker_.resume(); }
  void end(Runtime& runtime) override;
  void poll(Runtime& runtime, bool has_collected) override;
  void compiled() override { was_compiling_ = ticker_.has_ticked(); }

  void sample(Runtime& runtime, bool has_collected);
  void read_sites(Runtime& runtime);
  void add_frames(Runtime& runtime, const Site& site);
  void add_frame(Noun kind, std::string_view name);

  Machine& machine_;
  CallTree& tree_;
  Ticker ticker_;
  bool was_compiling_ = false;
  // Those of one sample, innermost first. A null site stands for the middle of a very deep stack.
  std::vector<const Site*> sites_;
  std::vector<uint32_t> frames_;
};

}  // namespace fief
