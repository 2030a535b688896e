// Lowering: calls, and how a subject is spread over their arguments.
#include <algorithm>

#include "serf/nock/lowering.hpp"

namespace fief {
namespace {

using ir::Op;

constexpr size_t max_inlined_size = 24;
constexpr size_t max_inlined_depth = 8;
// Once a unit is this big, it takes in only the arms that do no more than build a core.
constexpr size_t max_inlining_unit_size = 3000;
constexpr size_t core_builder_size = 3;

bool is_exact(const Shape* shape) { return shape != nullptr && shape->is_exact(); }

Shape* head_of(const Shape* shape) { return shape != nullptr ? shape->head : nullptr; }

Shape* tail_of(Shape* shape) {
  return shape == nullptr || shape->kind == Shape::Kind::any ? shape : shape->tail;
}

void skip_part(Layout& layout) {
  for (int open = 1; open > 0;) open += layout.take() ? 1 : -1;
}

// Splits the cells that the first caller has not allocated, and those that the callee would copy
// in order to edit them, unless the callee wants them whole.
class LayoutChooser {
 public:
  explicit LayoutChooser(const FormulaFacts* facts) : facts_(facts) {}

  void choose(const Value* value, Shape* shape, uint64_t axis) {
    const size_t added = 1 - size_t{is_exact(head_of(shape))} - size_t{is_exact(tail_of(shape))};
    const bool is_split = !is_exact(shape) && argument_count_ + added <= max_arguments &&
                          split_count_ < Layout::max_splits && is_wanted(value, shape, axis);
    layout.add(is_split);
    if (!is_split) return;
    ++split_count_;
    argument_count_ += added;
    choose(value != nullptr ? value->local.head : nullptr, head_of(shape), 2 * axis);
    choose(value != nullptr ? value->local.tail : nullptr, tail_of(shape), 2 * axis + 1);
  }

  Layout layout;

 private:
  [[nodiscard]] bool is_wanted(const Value* value, const Shape* shape, uint64_t axis) const {
    const bool is_virtual = value != nullptr && value->is_virtual();
    const bool is_chain = shape != nullptr && shape->kind == Shape::Kind::chain;
    if (facts_ == nullptr) return is_virtual && is_chain;
    if (!is_chain && axis != 1 && facts_->reads_whole(axis)) return false;
    return is_virtual || facts_->edits_below(axis);
  }

  const FormulaFacts* facts_;
  size_t argument_count_ = 1;
  size_t split_count_ = 0;
};

}  // namespace

Value* Lowering::enter(Shape* shape, Layout& layout) {
  if (is_exact(shape)) {
    skip_part(layout);
    return builder_.constant(shape->noun, shape);
  }
  if (!layout.take()) return builder_.parameter(shape);
  Value* head = enter(head_of(shape), layout);
  Value* subject = builder_.pair(head, enter(tail_of(shape), layout));
  subject->shape = shape;
  subject->is_shape_worked_out = shape != nullptr;
  return subject;
}

// Gathers the arguments for `wanted`. A noun that is to be split and is not known to be a cell
// is tested if there is an `otherwise`, and else passed whole.
void Lowering::split(Value* value, Shape* shape, Layout& wanted, Arguments& arguments,
                     Label* otherwise) {
  if (!builder_.is_reachable()) return;
  Layout rest = wanted;
  const bool is_wanted = rest.take() && !is_exact(shape);
  if (is_wanted && otherwise != nullptr) builder_.jump_if_cell(value, false, *otherwise);
  const bool is_split = is_wanted && value->local.is_cell;
  arguments.layout.add(is_split);
  if (is_split) {
    wanted = rest;
    split(builder_.part(value, false), head_of(shape), wanted, arguments, otherwise);
    if (!builder_.is_reachable()) return;
    split(builder_.part(value, true), tail_of(shape), wanted, arguments, otherwise);
    return;
  }
  skip_part(wanted);
  if (builder_.is_reachable() && !is_exact(shape)) {
    arguments.operands.push_back(builder_.operand(value));
  }
}

Family& Lowering::family_with_layout(Callee callee, Value* subject) {
  Family& family = linker_.family_within_limit(callee);
  if (!family.layout) {
    LayoutChooser chooser(&callee.formula->facts());
    chooser.choose(subject, family.callee.subject, 1);
    family.layout = chooser.layout;
    ++callee.formula->family_count;
  }
  return family;
}

void Lowering::rearrange(Family& target, Value* subject) {
  const auto pass = [&](Family& family, Layout layout, Label* otherwise) {
    Unit* unit = linker_.unit(family, layout, otherwise == nullptr);
    Arguments arguments;
    split(subject, family.callee.subject, layout, arguments, otherwise);
    if (builder_.is_reachable()) emit_call(unit, arguments.operands, Position::tail);
  };
  Label& otherwise = builder_.new_label();
  pass(target, *target.layout, &otherwise);
  builder_.bind(otherwise);
  if (builder_.is_reachable()) pass(*unit_.family, unit_.layout, nullptr);
}

Value* Lowering::call_formula(Value* subject, Value* formula, Position position) {
  if (formula == nullptr) return nullptr;
  if (formula->is_atom) return builder_.crash();
  if (formula->is_constant()) {
    return inline_or_call({shapes_.formula(formula->noun)}, subject, position);
  }
  return dispatch(linker_.selector(Selector::Kind::formula), formula, {builder_.operand(subject)},
                  position);
}

Value* Lowering::call_arm(Value* core, Noun axis, Position position) {
  const uint64_t in_battery = axis.is_direct() ? axis_within(2, axis.value()) : 0;
  if (in_battery == 0) return call_formula(core, slot(core, axis), position);

  Shape* battery = builder_.battery_of(core);
  if (battery == nullptr) {
    constexpr uint16_t only_the_sample = 1 << 1;
    Value* original = core->original;
    if (core->changed_heads != only_the_sample || !core->is_virtual()) {
      return dispatch(linker_.selector(Selector::Kind::arm, axis.value()), core,
                      {builder_.operand(core)}, position);
    }
    const ir::Operand sample = builder_.operand(builder_.slot(core, 6));
    return dispatch(linker_.selector(Selector::Kind::arm_with_sample, axis.value()), original,
                    {sample, builder_.operand(builder_.slot(core, 7))}, position);
  }

  const std::optional<Noun> arm = fief::slot(battery->noun, in_battery);
  if (!arm || arm->is_atom()) return builder_.crash();
  if (in_battery != 1) return inline_or_call({shapes_.formula(*arm)}, core, position);
  const Callee callee{battery, nullptr, Callee::Mode::may_be_jet};

  const Binding binding = binding_of(battery, builder_.shape_of(core));
  if (binding.jet == nullptr && !binding.is_undecided) {
    return inline_or_call(callee, core, position);
  }
  const bool is_in_line =
      binding.jet != nullptr && binding.jet->kind == JetKind::function &&
      std::all_of(binding.jet->axes.begin(), binding.jet->axes.end(),
                  [&](uint64_t argument) { return builder_.has_slot(core, argument); });
  if (is_in_line) return run_jet(*binding.jet, *binding.registration, core, position);
  return call(callee, core, position);
}

Value* Lowering::inline_or_call(Callee callee, Value* subject, Position position) {
  const FormulaFacts& facts = callee.formula->facts();
  const bool has_room =
      builder_.size() < max_inlining_unit_size && inlined_.size() <= max_inlined_depth;
  // Without the whole shape, a %fast hint could not be settled here.
  const bool is_inlined =
      facts.size <= (has_room ? max_inlined_size : core_builder_size) && !facts.calls_own_core &&
      std::find(inlined_.begin(), inlined_.end(), callee.formula) == inlined_.end() &&
      (!facts.has_fast_hint || builder_.shape_of(subject) != nullptr);
  if (!is_inlined) return call(callee, subject, position);
  inlined_.push_back(callee.formula);
  Value* product = evaluate(callee.formula->noun, subject, position);
  inlined_.pop_back();
  return product;
}

Value* Lowering::call(Callee callee, Value* subject, Position position) {
  callee.subject = builder_.shape_of(subject);
  if (callee.subject == nullptr) return call_by_context(callee, subject, position);
  Family& family = family_with_layout(callee, subject);
  Layout wanted = *family.layout;
  Arguments arguments;
  split(subject, family.callee.subject, wanted, arguments, nullptr);
  return emit_call(linker_.unit(family, arguments.layout, false), arguments.operands, position);
}

// The subject is known down to some tail, whose stamp will tell the rest.
Value* Lowering::call_by_context(Callee callee, Value* subject, Position position) {
  Selector selector{Selector::Kind::context, 0, callee.formula, callee.mode};
  std::vector<ir::Operand> arguments;
  Value* key = subject;
  Value* passed_whole = nullptr;
  for (; key->kind == Value::Kind::pair && !key->head_may_be_battery; key = key->local.tail) {
    Shape* battery = builder_.likely_battery(key->local.head);
    const bool is_split = key->is_virtual() && arguments.size() + 1 < max_arguments &&
                          selector.heads.size() < Layout::max_splits;
    selector.heads.push_back(battery);
    if (passed_whole == nullptr && !is_split) passed_whole = key;
    if (passed_whole != nullptr) continue;
    selector.layout.add(true);
    selector.layout.add(false);
    if (battery == nullptr) arguments.push_back(builder_.operand(key->local.head));
  }
  arguments.push_back(builder_.operand(passed_whole != nullptr ? passed_whole : key));
  return dispatch(linker_.add_selector(std::move(selector)), key, std::move(arguments), position);
}

Value* Lowering::emit_call(Unit* unit, std::span<const ir::Operand> arguments, Position position) {
  const bool is_last = position == Position::tail && builder_.frame() == nullptr;
  const Op op = !is_last ? Op::call : unit == &unit_ ? Op::loop : Op::tail_call;
  builder_.emit(op, arguments).unit = unit;
  code_.callees.push_back(unit);
  return is_last ? nullptr : builder_.result();
}

Value* Lowering::dispatch(Selector* selector, Value* key, std::vector<ir::Operand> arguments,
                          Position position) {
  const bool is_last = position == Position::tail && builder_.frame() == nullptr;
  arguments.insert(arguments.begin(), builder_.operand(key));
  ir::Instruction& instruction =
      builder_.emit(is_last ? Op::tail_dispatch : Op::dispatch, arguments);
  instruction.selector = selector;
  instruction.sense = key->local.is_cell;
  code_.selectors.push_back(selector);
  return is_last ? nullptr : builder_.result();
}

// A loop under trace hints is not a tail call, as each turn owes its frames. If those are
// constant, counting the turns is enough; but a true tail call would lose the count.
void Lowering::count_loop() {
  std::vector<ir::Instruction>& instructions = function_.instructions;
  const auto is_tail_call = [](const ir::Instruction& instruction) {
    return instruction.op == Op::tail_call || instruction.op == Op::tail_dispatch;
  };
  if (std::any_of(instructions.begin(), instructions.end(), is_tail_call)) return;
  for (size_t index = 0; index + 1 < instructions.size(); ++index) {
    ir::Instruction& call = instructions[index];
    const ir::Instruction& next = instructions[index + 1];
    if (call.op != Op::call || call.unit != &unit_ || next.op != Op::give ||
        function_.operands_of(next)[0] != call.result || call.frame == TraceFrame::none ||
        !function_.pins_of(call).empty()) {
      continue;
    }
    code_.loop_frame = call.frame;
    call.op = Op::loop;
    call.sense = true;
    call.result = ir::no_result;
    instructions.erase(instructions.begin() + static_cast<ptrdiff_t>(index) + 1);
    return;
  }
}

}  // namespace fief
