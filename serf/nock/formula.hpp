// Reading a formula: its outermost operation, and what a quick look at the rest can tell.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/noun.hpp"

namespace fief {

struct Formula {
  // From `slot` to `scry`, the value is the opcode.
  enum class Kind : uint8_t {
    slot,         // [0 axis]
    constant,     // [1 first]
    evaluate,     // [2 first second]
    is_cell,      // [3 first]
    increment,    // [4 first]
    equal,        // [5 first second]
    choose,       // [6 first second third]
    compose,      // [7 first second]
    push,         // [8 first second]
    call,         // [9 axis first]
    edit,         // [10 [axis first] second]
    hint,         // [11 [tag first] second]
    scry,         // [12 first second]
    static_hint,  // [11 tag second]
    cons,         // [first second]
    crash,        // Malformed, or [0 0], or an edit of axis 0.
  };

  explicit Formula(Noun noun);

  Kind kind = Kind::crash;
  Noun axis;
  Noun tag;
  Noun first;
  Noun second;
  Noun third;
};

// Whether a hint with this tag puts a frame on the stack trace.
bool is_trace_tag(Noun tag);

// The product of a formula that is a constant, seen through hints that change nothing.
std::optional<Noun> constant_product(Noun formula);

// A guess at whether `noun` is a battery rather than data. It takes constant time.
bool looks_like_battery(Noun noun);

// The axis `inner` within the part at axis `outer`; 0 if that does not fit in 63 bits.
uint64_t peg(uint64_t outer, uint64_t inner);
// The reverse: where `axis` is within the part at `outer`; 0 if it is not within it.
uint64_t axis_within(uint64_t outer, uint64_t axis);

// Guides inlining and the choice of registers. Nothing here has to be exact.
struct FormulaFacts {
  explicit FormulaFacts(Noun formula);

  [[nodiscard]] bool reads_whole(uint64_t axis) const;
  [[nodiscard]] bool edits_below(uint64_t axis) const;

  size_t size = 0;  // Operations that are likely to make code.
  bool calls_own_core = false;
  bool has_fast_hint = false;
  std::vector<uint64_t> reads;  // Axes of the subject.
  std::vector<uint64_t> edits;
};

}  // namespace fief
