// Turns a unit's formula into IR, by running it on what its shape says about the subject.
#pragma once

#include <vector>

#include "serf/nock/builder.hpp"
#include "serf/nock/linker.hpp"

namespace fief {

class Lowering {
 public:
  Lowering(Linker& linker, Code& code, ir::Function& function);

  void lower();

 private:
  // Where a product goes. In tail position a call may leave the unit, and then gives null;
  // so does anything that always crashes.
  enum class Position : uint8_t { inner, tail };

  // Where a test goes, and the frames under which it crashes if it is not a loobean.
  struct Test {
    bool sense;
    Label& label;
    Frame* frame;
  };

  struct Arguments {
    std::vector<ir::Operand> operands;
    Layout layout;
  };

  // Whether a core is jetted.
  struct Binding {
    const Registration* registration = nullptr;
    const Jet* jet = nullptr;
    bool is_undecided = false;  // Its shape does not say.
  };

  // lower_formulas.cpp
  Value* evaluate(Noun noun, Value* subject, Position position);
  Value* evaluate_step(const Formula& formula, Value* subject, Position position);
  Value* slot(Value* value, Noun axis);
  Value* choose(const Formula& formula, Value* subject, Position position);
  template <typename Yes, typename No>
  Value* either(Label& otherwise, Position position, Yes yes, No no);
  void test(Noun noun, Value* subject, const Test& to);
  void test_choice(const Formula& formula, Value* subject, const Test& to);
  void test_value(Value* value, const Test& to);
  void give(Value* product);

  // lower_hints.cpp
  Value* hint(const Formula& formula, Value* subject, Position position);
  Value* declare(Value* core, Value* clue);
  Value* memoize(Noun body, Value* subject, std::vector<Value*> key, bool is_kept,
                 std::span<Value* const> assumptions = {});
  Binding binding_of(Shape* battery, Shape* shape);
  Value* run_jet(const Jet& jet, const Registration& registration, Value* core, Position position);
  Value* call_function(const Jet& jet, Value* core, std::span<Value* const> arguments);
  void lower_arm(Value* core);

  // lower_calls.cpp
  Value* enter(Shape* shape, Layout& layout);
  void rearrange(Family& target, Value* subject);
  Value* call_formula(Value* subject, Value* formula, Position position);
  Value* call_arm(Value* core, Noun axis, Position position);
  Value* inline_or_call(Callee callee, Value* subject, Position position);
  Value* call(Callee callee, Value* subject, Position position);
  Value* call_by_context(Callee callee, Value* subject, Position position);
  Value* emit_call(Unit* unit, std::span<const ir::Operand> arguments, Position position);
  Value* dispatch(Selector* selector, Value* key, std::vector<ir::Operand> arguments,
                  Position position);
  Family& family_with_layout(Callee callee, Value* subject);
  void split(Value* value, Shape* shape, Layout& wanted, Arguments& arguments, Label* otherwise);
  void count_loop();

  Linker& linker_;
  ShapeTable& shapes_;
  Code& code_;
  Unit& unit_;
  ir::Function& function_;
  Builder builder_;
  size_t depth_ = 0;
  size_t step_count_ = 0;
  std::vector<Shape*> inlined_;
};

// Goes on with `yes`, and at `otherwise` with `no`; then joins their products.
template <typename Yes, typename No>
Value* Lowering::either(Label& otherwise, Position position, Yes yes, No no) {
  Value* product = builder_.is_reachable() ? yes() : nullptr;
  if (!otherwise.is_used) return product;
  if (position == Position::tail || product == nullptr) {
    give(product);
    builder_.bind(otherwise);
    return no();
  }
  Label& join = builder_.new_label();
  builder_.jump(join, product);
  builder_.bind(otherwise);
  if (Value* other = no()) builder_.jump(join, other);
  return builder_.bind(join);
}

}  // namespace fief
