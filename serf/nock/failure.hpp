// A computation's failure, on its way out to whatever catches it.
//
// This is the one route for a crash: a service records it here and gives `failed`; the back end
// shows its frames to `unwind` and returns `failed` from its run; and so on outwards.
#pragma once

#include <cstdint>
#include <vector>

#include "common/heap.hpp"
#include "serf/nock/executor.hpp"

namespace fief {

// The clue of one of the site's trace frames.
Noun build_clue(Heap& heap, const TraceFrame& owed, const Site& site, const Noun* frame);

// Nothing collects between a failure and its catching, so these nouns need no roots.
class Failure {
 public:
  explicit Failure(Heap& heap) : heap_(heap) {}

  // Each starts a failure, and gives `failed`.
  Noun bail(Noun mote);
  Noun bail(Noun mote, Noun first_tag, Noun first_clue);
  Noun crash() { return bail("exit"_tas); }
  Noun block(Noun path);
  // The noun if there is one, and otherwise a crash.
  Noun or_crash(std::optional<Noun> noun) { return noun ? *noun : crash(); }

  // Adds a frame outside those so far.
  void add_frame(Noun tag, Noun clue);
  // Adds the frames of the innermost run. A trace that Nock will not see keeps only its ends.
  void unwind(Executor& executor, bool is_under_mink);
  // A scry gate runs outside the +mink that called it, so that one must not catch its failure.
  void leave_scry_gate();
  // The tone that a +mink gives for this, or `failed` if it passes it on.
  Noun catch_as_tone();

  [[nodiscard]] Noun mote() const { return mote_; }
  Noun take_abridged_trace();

 private:
  // Adds the frame at `index` and its parents.
  void add(const Site& site, const Noun* frame, int32_t index);
  void add_all(const Site& site, const Noun* frame);

  Heap& heap_;
  Noun mote_;
  std::optional<Noun> blocked_path_;
  size_t minks_to_pass_ = 0;
  // Vere reports only a crashed scry gate's own frames, and traces reach the kernel's state.
  bool is_sealed_ = false;
  bool is_abridged_ = false;
  std::vector<Noun> trace_;
};

}  // namespace fief
