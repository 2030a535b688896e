// What the machine tells a sampling profiler, whose timer calls `Machine::request_poll`.
#pragma once

namespace fief {

class Runtime;

// No call may collect, run Nock or throw.
class Sampler {
 public:
  virtual ~Sampler() = default;

  // Around each outermost computation.
  virtual void begin() = 0;
  virtual void end(Runtime& runtime) = 0;
  // At the start of each poll, and again once it has collected. The stack can be walked.
  virtual void poll(Runtime& runtime, bool has_collected) = 0;
  // A unit has just been compiled.
  virtual void compiled() = 0;
};

}  // namespace fief
