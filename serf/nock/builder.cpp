#include "serf/nock/builder.hpp"

#include <algorithm>
#include <bit>

#include "common/equal.hpp"

// Recursion here is over values, of which one unit has a bounded number.

namespace fief {

using ir::Op;
using ir::Operand;

Builder::Builder(ShapeTable& shapes, ir::Function& function, Code& code, const Shape* subject)
    : shapes_(shapes),
      function_(function),
      code_(code),
      unknown_tails_are_data_(subject != nullptr && !subject->ends_exact) {}

Value* Builder::constant(Noun noun, Shape* shape) {
  Value& value = values_.emplace_back();
  value.kind = Value::Kind::constant;
  value.noun = noun;
  value.shape = shape;
  value.is_atom = noun.is_atom() || noun.is(missing);
  value.is_loobean = noun.is_direct() && noun.value() < 2;
  value.local.is_cell = !value.is_atom;
  return &value;
}

Value* Builder::pair(Value* head, Value* tail) {
  Value& value = values_.emplace_back();
  value.kind = Value::Kind::pair;
  value.local = {.is_cell = true, .head = head, .tail = tail};
  return &value;
}

Value* Builder::opaque(Operand operand) {
  Value& value = values_.emplace_back();
  value.local.operand = operand;
  return &value;
}

Value* Builder::parameter(Shape* shape) {
  function_.parameter_count = ++function_.register_count;
  Value* value = opaque(static_cast<Operand>(function_.register_count - 1));
  value->shape = shape;
  value->local.is_cell = shape != nullptr && shape->kind == Shape::Kind::chain;
  return value;
}

Value::Local& Builder::learn(Value* value) {
  facts_.push_back({value, value->local, ++last_serial_});
  return value->local;
}

Value* Builder::part(Value* value, bool is_tail) {
  if (Value* known = is_tail ? value->local.tail : value->local.head) return known;
  if (value->is_atom) return crash();
  Shape* shape = value->shape == nullptr ? nullptr
                 : is_tail               ? value->shape->tail
                                         : value->shape->head;
  if (value->is_constant()) {
    Value* found = constant(is_tail ? value->noun.tail() : value->noun.head(), shape);
    return (is_tail ? value->local.tail : value->local.head) = found;
  }
  Value* found = nullptr;
  if (shape != nullptr && shape->is_exact()) {
    found = constant(shape->noun, shape);
  } else {
    if (value->local.is_cell) {
      emit(is_tail ? Op::tail : Op::head, {value});
    } else {
      emit(is_tail ? Op::checked_tail : Op::checked_head, {value});
    }
    found = result();
    found->shape = shape;
    found->local.is_cell = shape != nullptr && shape->kind == Shape::Kind::chain;
  }
  Value::Local& local = learn(value);
  local.is_cell = true;
  return (is_tail ? local.tail : local.head) = found;
}

namespace {

// The index of the bit that gives an axis's first step; -1 for axis 1.
int first_step(uint64_t axis) { return 62 - std::countl_zero(axis); }

}  // namespace

Value* Builder::slot(Value* value, uint64_t axis) {
  for (int bit = first_step(axis); bit >= 0 && value != nullptr; --bit) {
    value = part(value, (axis >> bit & 1) != 0);
  }
  return value;
}

bool Builder::has_slot(Value* value, uint64_t axis) {
  for (int bit = first_step(axis); bit >= 0; --bit) {
    if (!value->local.is_cell) return false;
    value = part(value, (axis >> bit & 1) != 0);
  }
  return true;
}

void Builder::check_slot(Value* value, uint64_t axis, Label& otherwise) {
  for (int bit = first_step(axis); bit >= 0 && is_reachable_; --bit) {
    jump_if_cell(value, false, otherwise);
    if (is_reachable_) value = part(value, (axis >> bit & 1) != 0);
  }
}

Value* Builder::edit(Value* target, uint64_t axis, Value* replacement) {
  if (axis == 1) return replacement;
  const uint64_t in_tail = axis_within(3, axis);
  const bool is_tail = in_tail != 0;
  const uint64_t rest = is_tail ? in_tail : axis_within(2, axis);
  Value* kept = part(target, !is_tail);
  if (kept == nullptr) return nullptr;
  Value* changed = rest == 1 ? replacement : edit(part(target, is_tail), rest, replacement);
  if (changed == nullptr) return nullptr;
  Value* edited = is_tail ? pair(kept, changed) : pair(changed, kept);
  const bool is_unknown = target->kind == Value::Kind::opaque && target->shape == nullptr;
  edited->head_may_be_battery = is_tail && (is_unknown || target->head_may_be_battery);
  // The steps to the tail that come first; there has to be a step to a head after them.
  const int position = std::countl_one(axis << std::countl_zero(axis)) - 1;
  if ((is_unknown || target->original != nullptr) && position <= first_step(axis) && position > 0 &&
      position < 16) {
    edited->original = is_unknown ? target : target->original;
    edited->changed_heads = target->changed_heads | 1 << position;
  }
  return edited;
}

Shape* Builder::likely_battery(Value* head) {
  if (!head->is_constant()) return nullptr;
  if (head->shape == nullptr) head->shape = shapes_.battery(head->noun);
  return head->shape != nullptr && head->shape->kind == Shape::Kind::formula ? head->shape
                                                                             : nullptr;
}

Shape* Builder::battery_of(Value* core) {
  const bool has_known_head =
      core->kind != Value::Kind::opaque || (core->shape != nullptr && core->shape->head != nullptr);
  if (core->is_atom || !has_known_head) return nullptr;
  Value* head = part(core, false);
  if (!head->is_constant() || head->is_atom) return nullptr;
  if (head->shape == nullptr || head->shape->kind != Shape::Kind::formula) {
    head->shape = shapes_.formula(head->noun);
  }
  if (core->is_constant()) {
    if (core->shape == nullptr || core->shape->head == nullptr) {
      core->shape = shapes_.classify_core(core->noun);
    }
  } else {
    core->is_shape_worked_out = false;
  }
  return head->shape;
}

Shape* Builder::shape_of(Value* value) {
  if (value->is_atom) return shapes_.any();
  switch (value->kind) {
    case Value::Kind::constant:
      if (value->shape == nullptr) return shapes_.classify(value->noun);
      return value->shape->kind == Shape::Kind::formula ? shapes_.any() : value->shape;
    case Value::Kind::opaque:
      if (value->shape != nullptr || value->is_registered_core) return value->shape;
      return unknown_tails_are_data_ ? shapes_.any() : nullptr;
    case Value::Kind::pair:
      break;
  }
  if (!value->is_shape_worked_out) {
    Shape* tail = value->head_may_be_battery && !unknown_tails_are_data_
                      ? nullptr
                      : shape_of(value->local.tail);
    value->shape =
        tail == nullptr ? nullptr : shapes_.chain(likely_battery(value->local.head), tail);
    value->is_shape_worked_out = true;
  }
  return value->shape;
}

Operand Builder::constant_operand(Noun noun) {
  // Repeats are mostly close together.
  const size_t oldest = constants_.size() - std::min<size_t>(constants_.size(), 8);
  for (size_t index = constants_.size(); index-- > oldest;) {
    if (constants_[index].is(noun)) return ~static_cast<Operand>(index);
  }
  constants_.push_back(noun);
  return ~static_cast<Operand>(constants_.size() - 1);
}

Operand Builder::operand(Value* value) {
  if (value->local.operand != ir::no_result) return value->local.operand;
  if (value->is_constant()) return value->local.operand = constant_operand(value->noun);
  Shape* shape = shape_of(value);
  if (shape != nullptr && shape->is_exact()) return constant_operand(shape->noun);

  uint32_t stamp = variable_stamp;
  if (shape != nullptr && shape != shapes_.any()) {
    stamp = shape->id;
    code_.shapes.push_back(shape);
  } else if (value->head_may_be_battery || likely_battery(value->local.head) != nullptr) {
    stamp = 0;
  }
  // The tail first: it is the longer chain, and the head would wait in a register meanwhile.
  const Operand tail = operand(value->local.tail);
  const Operand parts[] = {operand(value->local.head), tail};
  emit(Op::cons, parts).number = stamp;
  Value* cell = result();
  if (stamp == 0 && value->original != nullptr) {
    emit(Op::restamp, {cell, value->original}).number = value->changed_heads;
    cell = result();
  }
  return learn(value).operand = cell->local.operand;
}

namespace {

// Stops counting at `limit`.
int count_virtual_cells(const Value* value, int limit) {
  int count = 0;
  for (; value->is_virtual() && count < limit; value = value->local.tail) {
    count += 1 + count_virtual_cells(value->local.head, limit - count - 1);
  }
  return count;
}

}  // namespace

void Builder::settle(Value* value) {
  constexpr int limit = 48;
  if (count_virtual_cells(value, limit) >= limit) operand(value);
}

ir::Instruction& Builder::emit(Op op, std::span<const Operand> operands) {
  ir::Instruction instruction;
  instruction.op = op;
  instruction.first_operand = static_cast<uint32_t>(function_.operands.size());
  instruction.operand_count = static_cast<uint8_t>(operands.size());
  if (ir::has_trait(op, ir::traced)) instruction.frame = index_of(frame_);
  if (ir::has_trait(op, ir::leaves)) is_reachable_ = false;
  for (const Operand operand : operands) function_.operands.push_back(operand);
  return function_.instructions.emplace_back(instruction);
}

ir::Instruction& Builder::emit(Op op, std::initializer_list<Value*> values) {
  std::array<Operand, 2> operands{};
  std::transform(values.begin(), values.end(), operands.begin(),
                 [this](Value* value) { return operand(value); });
  return emit(op, std::span(operands.data(), values.size()));
}

Value* Builder::result() {
  return opaque(function_.instructions.back().result =
                    static_cast<Operand>(function_.register_count++));
}

Value* Builder::service(Service service, std::span<Value* const> arguments) {
  std::array<Operand, max_arguments + 1> operands{};
  std::transform(arguments.begin(), arguments.end(), operands.begin(),
                 [this](Value* value) { return operand(value); });
  emit(Op::service, std::span(operands.data(), arguments.size())).service = service;
  return result();
}

Value* Builder::crash() {
  emit(Op::crash, {});
  return nullptr;
}

Label& Builder::new_label() { return labels_.emplace_back(Label{.id = function_.label_count++}); }

void Builder::emit_jump(Op op, std::initializer_list<Value*> values, bool sense, Label& label) {
  ir::Instruction& instruction = emit(op, values);
  instruction.sense = sense;
  instruction.label = label.id;
  if (!label.is_used) label.known_until = last_serial_;
  label.is_used = true;
}

void Builder::jump_if_cell(Value* value, bool sense, Label& label) {
  if (value->is_atom || value->local.is_cell) {
    if (value->local.is_cell == sense) jump(label);
    return;
  }
  emit_jump(Op::if_cell, {value}, sense, label);
  if (!sense) learn(value).is_cell = true;
}

void Builder::jump_if_equal(Value* left, Value* right, bool sense, Label& label) {
  if (left->is_constant()) std::swap(left, right);
  std::optional<bool> outcome;
  if (left == right) {
    outcome = true;
  } else if ((left->is_atom && right->local.is_cell) || (right->is_atom && left->local.is_cell)) {
    outcome = false;
  } else if (left->is_constant()) {
    outcome = equal(left->noun, right->noun);
  }
  if (outcome) {
    if (*outcome == sense) jump(label);
    return;
  }
  const bool is_word = right->is_constant() && right->is_atom && !right->noun.is_big();
  emit_jump(is_word ? Op::if_same : Op::if_equal, {left, right}, sense, label);
}

void Builder::jump(Label& label, Value* brought) {
  if (brought == nullptr) return emit_jump(Op::jump, {}, false, label);
  Shape* shape = brought->is_atom || brought->is_constant() ? nullptr : shape_of(brought);
  if (!label.is_used) {
    label.result = static_cast<Operand>(function_.register_count++);
    label.shape = shape;
  }
  if (label.shape != shape) label.shape = nullptr;
  label.is_loobean &= brought->is_loobean;
  emit_jump(Op::jump, {brought}, false, label);
}

Value* Builder::bind(Label& label) {
  if (!label.is_used) return nullptr;
  for (; !facts_.empty() && facts_.back().serial > label.known_until; facts_.pop_back()) {
    facts_.back().value->local = facts_.back().before;
  }
  ir::Instruction& instruction = emit(Op::label, {});
  instruction.label = label.id;
  instruction.result = label.result;
  is_reachable_ = true;
  if (label.result == ir::no_result) return nullptr;
  if (label.shape != nullptr && label.shape->is_exact()) {
    return constant(label.shape->noun, label.shape);
  }
  Value* value = opaque(label.result);
  value->shape = label.shape;
  value->local.is_cell = label.shape != nullptr && label.shape->kind == Shape::Kind::chain;
  value->is_atom = value->is_loobean = label.is_loobean;
  return value;
}

void Builder::bind_to_crash(Label& label) { crashes_.emplace_back(&label, frame_); }

void Builder::push_frame(Noun tag, Value* clue) {
  Frame& frame = frames_.emplace_back();
  frame.parent = frame_;
  frame.tag = tag;
  frame.pin_count = frame_ != nullptr ? frame_->pin_count : 0;
  if (clue->is_constant()) {
    frame.constant_clue = clue->noun;
  } else {
    add_clue_steps(frame, clue);
  }
  frame_ = &frame;
}

void Builder::add_clue_steps(Frame& frame, Value* clue) {
  constexpr size_t max_steps = 48;
  if (clue->is_virtual() && frame.steps.size() < max_steps) {
    add_clue_steps(frame, clue->local.head);
    add_clue_steps(frame, clue->local.tail);
    frame.steps.push_back(TraceFrame::cons_step);
  } else if (const Operand leaf = operand(clue); ir::is_constant(leaf)) {
    frame.steps.push_back(leaf);
  } else {
    frame.steps.push_back(static_cast<int32_t>(frame.pin_count++));
    frame.pins.push_back(leaf);
  }
}

int32_t Builder::index_of(Frame* frame) {
  if (frame == nullptr) return TraceFrame::none;
  if (frame->index != TraceFrame::none) return frame->index;
  const int32_t parent = index_of(frame->parent);
  const auto first_step = static_cast<uint32_t>(code_.clue_steps.size());
  if (frame->steps.empty()) code_.clue_steps.push_back(constant_operand(frame->constant_clue));
  code_.clue_steps.insert(code_.clue_steps.end(), frame->steps.begin(), frame->steps.end());
  code_.frames.push_back({frame->tag, parent, first_step,
                          static_cast<uint32_t>(code_.clue_steps.size() - first_step)});

  ir::Function::PinRange range{};
  if (parent != TraceFrame::none) range = function_.frame_pins[parent];
  if (!frame->pins.empty()) {
    std::vector<Operand>& pins = function_.pins;
    const auto first = static_cast<uint32_t>(pins.size());
    for (uint32_t i = 0; i < range.count; ++i) pins.push_back(pins[range.first + i]);
    pins.insert(pins.end(), frame->pins.begin(), frame->pins.end());
    range = {first, frame->pin_count};
  }
  function_.frame_pins.push_back(range);
  return frame->index = static_cast<int32_t>(code_.frames.size() - 1);
}

void Builder::finish() {
  for (const auto& [label, frame] : crashes_) {
    frame_ = frame;
    bind(*label);
    if (is_reachable_) crash();
  }
  code_.constants.assign(constants_.begin(), constants_.end());
}

}  // namespace fief
