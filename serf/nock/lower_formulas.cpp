// Lowering: the Nock operations themselves.
#include "serf/nock/lowering.hpp"

namespace fief {
namespace {

using Kind = Formula::Kind;

// Past either limit, the rest of a formula becomes a unit of its own. That bounds the recursion
// here, and the time for one unit, whatever the formula.
constexpr size_t max_depth = 400;
constexpr size_t max_size = 8000;

bool is_constant_hint(const Formula& formula) {
  return formula.kind == Kind::hint && is_trace_tag(formula.tag) &&
         Formula(formula.first).kind == Kind::constant;
}

bool only_crashes(Noun noun) {
  Formula formula(noun);
  for (int depth = 0; depth < 8 && is_constant_hint(formula); ++depth) {
    formula = Formula(formula.second);
  }
  return formula.kind == Kind::crash;
}

std::optional<bool> constant_loobean(Noun formula) {
  const std::optional<Noun> product = constant_product(formula);
  if (!product || !product->is_direct() || product->value() > 1) return std::nullopt;
  return product->is_zero();
}

}  // namespace

Lowering::Lowering(Linker& linker, Code& code, ir::Function& function)
    : linker_(linker),
      shapes_(linker.shapes()),
      code_(code),
      unit_(*code.unit),
      function_(function),
      builder_(shapes_, function, code, unit_.family->callee.subject),
      inlined_{unit_.family->callee.formula} {}

void Lowering::lower() {
  const Callee callee = unit_.family->callee;
  Layout layout = unit_.layout;
  Value* subject = enter(callee.subject, layout);
  Family& target = unit_.is_fallback ? *unit_.family : family_with_layout(callee, subject);
  if (!unit_.is_fallback && (&target != unit_.family || *target.layout != unit_.layout)) {
    rearrange(target, subject);
  } else if (callee.mode == Callee::Mode::may_be_jet) {
    lower_arm(subject);
  } else {
    if (callee.mode == Callee::Mode::walk) subject = builder_.service(Service::walk, {subject});
    give(evaluate(callee.formula->noun, subject, Position::tail));
  }
  builder_.finish();
  count_loop();
}

void Lowering::give(Value* product) {
  if (product != nullptr) builder_.emit(ir::Op::give, {product});
}

Value* Lowering::evaluate(Noun noun, Value* subject, Position position) {
  if (subject == nullptr) return nullptr;
  const Formula formula(noun);
  const bool is_leaf =
      formula.kind == Kind::slot || formula.kind == Kind::constant || formula.kind == Kind::crash;
  if (!is_leaf && (depth_ > max_depth || ++step_count_ + builder_.size() > max_size)) {
    return call({shapes_.formula(noun)}, subject, position);
  }
  ++depth_;
  Value* product = evaluate_step(formula, subject, position);
  --depth_;
  return product;
}

Value* Lowering::evaluate_step(const Formula& formula, Value* subject, Position position) {
  const auto inner = [&](Noun part, bool is_reached = true) {
    return is_reached ? evaluate(part, subject, Position::inner) : nullptr;
  };
  const auto loobean = [&](auto jump_unless) {
    Label& no = builder_.new_label();
    jump_unless(no);
    return either(
        no, position, [&] { return builder_.constant(Noun::loobean(true)); },
        [&] { return builder_.constant(Noun::loobean(false)); });
  };

  switch (formula.kind) {
    case Kind::crash:
      return builder_.crash();
    case Kind::slot:
      return slot(subject, formula.axis);
    case Kind::constant:
      return builder_.constant(formula.first);
    case Kind::choose:
      return choose(formula, subject, position);
    case Kind::hint:
    case Kind::static_hint:
      return hint(formula, subject, position);
    case Kind::edit: {
      Value* target = inner(formula.second);
      Value* part = inner(formula.first, target != nullptr);
      if (part == nullptr) return nullptr;
      if (formula.axis.is_direct()) return builder_.edit(target, formula.axis.value(), part);
      return builder_.service(Service::edit, {target, builder_.constant(formula.axis), part});
    }
    default:
      break;
  }

  Value* first = inner(formula.first);
  if (first == nullptr) return nullptr;
  switch (formula.kind) {
    case Kind::is_cell:
      return loobean([&](Label& no) { builder_.jump_if_cell(first, false, no); });
    case Kind::increment: {
      builder_.emit(ir::Op::increment, {first});
      Value* sum = builder_.result();
      sum->is_atom = true;
      return sum;
    }
    case Kind::compose:
      return evaluate(formula.second, first, position);
    case Kind::push:
      return evaluate(formula.second, builder_.pair(first, subject), position);
    case Kind::call:
      return call_arm(first, formula.axis, position);
    default:
      break;
  }

  Value* second = inner(formula.second);
  if (second == nullptr) return nullptr;
  switch (formula.kind) {
    case Kind::equal:
      return loobean([&](Label& no) { builder_.jump_if_equal(first, second, false, no); });
    case Kind::evaluate:
      return call_formula(first, second, position);
    case Kind::scry:
      return builder_.service(Service::scry, {first, second});
    default:
      // [[1 battery] 0 1] makes a core, however little its battery looks like one.
      if (first->is_constant() && first->noun.is_cell() && second == subject &&
          first->shape == nullptr) {
        first->shape = shapes_.formula(first->noun);
      }
      return builder_.pair(first, second);
  }
}

Value* Lowering::slot(Value* value, Noun axis) {
  if (axis.is_zero()) return builder_.crash();
  if (axis.is_direct()) return builder_.slot(value, axis.value());
  return builder_.service(Service::slot, {value, builder_.constant(axis)});
}

Value* Lowering::choose(const Formula& formula, Value* subject, Position position) {
  builder_.settle(subject);
  Label& otherwise = builder_.new_label();
  Frame* const frame = builder_.frame();
  const bool yes_crashes = only_crashes(formula.second);
  test(formula.first, subject, {yes_crashes, otherwise, frame});
  if (!yes_crashes && !only_crashes(formula.third)) {
    return either(
        otherwise, position, [&] { return evaluate(formula.second, subject, position); },
        [&] { return evaluate(formula.third, subject, position); });
  }

  // An assertion: there is nothing to join, so all that is known stays known.
  Formula crashing(yes_crashes ? formula.second : formula.third);
  for (; crashing.kind != Kind::crash; crashing = Formula(crashing.second)) {
    builder_.push_frame(crashing.tag, builder_.constant(crashing.first.tail()));
  }
  builder_.bind_to_crash(otherwise);
  builder_.set_frame(frame);
  if (!builder_.is_reachable()) return nullptr;
  return evaluate(yes_crashes ? formula.third : formula.second, subject, position);
}

// Jumps if the formula's product is the test's sense, and otherwise goes on.
void Lowering::test(Noun noun, Value* subject, const Test& to) {
  if (subject == nullptr || !builder_.is_reachable()) return;
  const Formula formula(noun);
  const auto inner = [&](Noun part) { return evaluate(part, subject, Position::inner); };
  const bool has_room = depth_ < max_depth && ++step_count_ < max_size;
  ++depth_;
  if (formula.kind == Kind::is_cell) {
    if (Value* value = inner(formula.first)) builder_.jump_if_cell(value, to.sense, to.label);
  } else if (formula.kind == Kind::equal) {
    Value* left = inner(formula.first);
    Value* right = left != nullptr ? inner(formula.second) : nullptr;
    if (right != nullptr) builder_.jump_if_equal(left, right, to.sense, to.label);
  } else if (has_room && formula.kind == Kind::choose) {
    test_choice(formula, subject, to);
  } else if (has_room && formula.kind == Kind::compose) {
    test(formula.second, inner(formula.first), to);
  } else if (has_room && is_constant_hint(formula)) {
    Frame* const frame = builder_.frame();
    builder_.push_frame(formula.tag, builder_.constant(formula.first.tail()));
    test(formula.second, subject, to);
    builder_.set_frame(frame);
  } else {
    test_value(inner(noun), to);
  }
  --depth_;
}

// Hoon's "and", "or" and "not" are choices with a constant branch.
void Lowering::test_choice(const Formula& formula, Value* subject, const Test& to) {
  builder_.settle(subject);
  Frame* const frame = builder_.frame();
  const std::optional<bool> on_yes = constant_loobean(formula.second);
  const std::optional<bool> on_no = constant_loobean(formula.third);
  if (on_yes == to.sense || on_no == to.sense) {
    const bool leaves_on = on_yes == to.sense;
    test(formula.first, subject, {leaves_on, to.label, frame});
    test(leaves_on ? formula.third : formula.second, subject, to);
    return;
  }
  Label& done = builder_.new_label();
  if (on_yes || on_no) {
    test(formula.first, subject, {on_yes.has_value(), done, frame});
    test(on_yes ? formula.third : formula.second, subject, to);
  } else {
    Label& otherwise = builder_.new_label();
    test(formula.first, subject, {false, otherwise, frame});
    test(formula.second, subject, to);
    if (builder_.is_reachable()) builder_.jump(done);
    builder_.bind(otherwise);
    test(formula.third, subject, to);
  }
  builder_.bind(done);
}

void Lowering::test_value(Value* value, const Test& to) {
  if (value == nullptr) return;
  Value* yes = builder_.constant(Noun::loobean(true));
  if (value->is_loobean) return builder_.jump_if_equal(value, yes, to.sense, to.label);
  Label& on_yes = to.sense ? to.label : builder_.new_label();
  builder_.jump_if_equal(value, yes, true, on_yes);
  if (builder_.is_reachable()) {
    Frame* const frame = builder_.frame();
    builder_.set_frame(to.frame);
    builder_.emit(ir::Op::require_no, {value});
    builder_.set_frame(frame);
    if (!to.sense) builder_.jump(to.label);
  }
  if (!to.sense) builder_.bind(on_yes);
}

}  // namespace fief
