// Runs a formula that is seen for the first time without compiling it, since it may never be seen
// again: kernels build one around each sample that they apply. What it calls is compiled as usual.
#pragma once

#include "common/heap.hpp"

namespace fief {

class Failure;
class Runtime;

class Walker {
 public:
  Walker(Runtime& runtime, Failure& failure);

  // Does all but the tail call of *[subject formula]. Gives that, as [subject formula], or
  // `failed`.
  Noun walk(Noun subject, Noun formula);

 private:
  // What is left to do. If `formula` is `missing`, `subject` is the product, or `failed`.
  struct Rest {
    Noun subject;
    Noun formula;
  };

  Rest reduce(Noun subject, Noun formula);
  Rest finish(const Root& subject, const Root& formula, Noun first);
  Noun product(Noun subject, Noun formula);
  // The same formula, made known to the linker so that it will be compiled.
  Noun to_compile(Noun formula);

  Runtime& runtime_;
  Heap& heap_;
  Failure& failure_;
  // Past either, parts are compiled. That bounds the recursion, and the time between polls.
  int depth_left_ = 500;
  int steps_left_ = 100'000;
};

}  // namespace fief
