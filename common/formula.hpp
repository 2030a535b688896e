// A Nock formula, taken apart by one level.
#pragma once

#include <cstdint>
#include <optional>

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

// Calls `visit` on each formula that `formula` holds directly, until one gives false.
template <typename Visit>
bool all_parts(const Formula& formula, Visit visit) {
  using Kind = Formula::Kind;
  switch (formula.kind) {
    case Kind::slot:
    case Kind::constant:
    case Kind::crash:
      return true;
    case Kind::is_cell:
    case Kind::increment:
    case Kind::call:
      return visit(formula.first);
    case Kind::static_hint:
      return visit(formula.second);
    case Kind::choose:
      return visit(formula.first) && visit(formula.second) && visit(formula.third);
    default:
      return visit(formula.first) && visit(formula.second);
  }
}

}  // namespace fief
