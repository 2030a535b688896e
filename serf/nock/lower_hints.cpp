// Lowering: hints, and the jets that %fast hints bind.
#include <algorithm>

#include "common/equal.hpp"
#include "common/noun_text.hpp"
#include "serf/nock/kept_memos.hpp"
#include "serf/nock/lowering.hpp"

namespace fief {
namespace {

enum class Match : uint8_t { yes, no, undecided };

Match match_noun(const Registration* registration, Noun core) {
  return registration->matches(core) ? Match::yes : Match::no;
}

// Whether every core of this shape matches the registration, or none does.
Match match_shape(const Registration* registration, const Shape* shape) {
  while (shape != nullptr && !shape->is_exact()) {
    if (shape->head == nullptr) return Match::undecided;
    if (!equal(shape->head->noun, registration->battery)) return Match::no;
    uint64_t axis = registration->parent_axis;
    registration = registration->parent;
    if (registration == nullptr) return Match::undecided;
    while (axis > 1 && shape->kind == Shape::Kind::chain) {
      axis = axis_within(3, axis);
      shape = shape->tail;
    }
    if (axis == 0) return Match::undecided;
    if (shape->is_exact())
      return match_noun(registration, slot(shape->noun, axis).value_or(Noun()));
  }
  return shape == nullptr ? Match::undecided : match_noun(registration, shape->noun);
}

Noun name_of(const Jet& jet) { return Noun::direct(std::bit_cast<uintptr_t>(&jet)); }

// `formula` with the constant 0 in place of a part, if it has that part near its root.
Noun without(Heap& heap, Noun formula, std::string_view part_text) {
  constexpr size_t max_places = 2000;
  const Noun part = parse_noun(heap, part_text);
  std::vector<std::pair<uint64_t, Noun>> places{{1, formula}};
  for (size_t next = 0; next < std::min(places.size(), max_places); ++next) {
    const auto [axis, noun] = places[next];
    if (equal(noun, part)) return heap.edit(formula, Noun::direct(axis), heap.tuple(1, 0)).value();
    if (noun.is_atom() || peg(axis, 3) == 0) continue;
    places.insert(places.end(), {{peg(axis, 2), noun.head()}, {peg(axis, 3), noun.tail()}});
  }
  return formula;
}

// The bits in `count` blocks of a constant size, if that is a small number.
std::optional<uint32_t> small_bit_count(Noun bloq, Noun count) {
  if (!bloq.is_direct() || bloq.value() > 8 || !count.is_direct() || count.value() > 256) {
    return std::nullopt;
  }
  return count.value() << bloq.value();
}

// Settles what the back end may emit in line, which for some jets takes a constant first argument.
void choose_intrinsic(ir::Instruction& instruction, const Value* first) {
  const Intrinsic intrinsic = instruction.jet->intrinsic;
  const bool takes_bite =
      intrinsic == Intrinsic::lsh || intrinsic == Intrinsic::rsh || intrinsic == Intrinsic::end;
  if (takes_bite || intrinsic == Intrinsic::met || intrinsic == Intrinsic::cut) {
    if (!first->is_constant()) return;
    Noun bloq = first->noun;
    Noun count = Noun::direct(1);
    if (takes_bite) unpack(first->noun, bloq, count);
    const std::optional<uint32_t> bits = small_bit_count(bloq, count);
    if (!bits) return;
    instruction.number = *bits;
  }
  instruction.intrinsic = intrinsic;
}

bool gives_loobean(Intrinsic intrinsic) {
  return intrinsic == Intrinsic::lth || intrinsic == Intrinsic::lte ||
         intrinsic == Intrinsic::gth || intrinsic == Intrinsic::gte ||
         intrinsic == Intrinsic::gor || intrinsic == Intrinsic::mor;
}

}  // namespace

Value* Lowering::hint(const Formula& formula, Value* subject, Position position) {
  const bool has_clue = formula.kind == Formula::Kind::hint;
  Value* clue =
      has_clue ? evaluate(formula.first, subject, Position::inner) : builder_.constant({});
  if (clue == nullptr) return nullptr;
  const auto body = [&](Position at) { return evaluate(formula.second, subject, at); };

  const auto body_then = [&](Service service, std::initializer_list<Value*> arguments) {
    Value* product = body(Position::inner);
    if (product != nullptr) builder_.service(service, arguments);
    return product;
  };

  if (formula.tag.is("bout"_tas)) {
    return body_then(Service::report_time, {builder_.service(Service::read_clock, {}), clue});
  }
  if (formula.tag.is("loop"_tas)) {
    builder_.service(Service::enter_loop, {builder_.constant(formula.second), subject,
                                           has_clue ? clue : builder_.constant("loop"_tas)});
    return body_then(Service::leave_loop, {});
  }
  if (!has_clue && formula.tag.is("drop"_tas)) builder_.service(Service::drop_ford, {});
  if (!has_clue) return body(position);
  if (formula.tag.is("jinx"_tas)) {
    builder_.service(Service::enter_deadline, {clue});
    return body_then(Service::leave_deadline, {});
  }
  if (is_trace_tag(formula.tag)) {
    Frame* const outer = builder_.frame();
    builder_.push_frame(formula.tag, clue);
    Value* product = body(position);
    builder_.set_frame(outer);
    return product;
  }
  if (formula.tag.is("fast"_tas)) return declare(body(Position::inner), clue);
  if (formula.tag.is("memo"_tas)) {
    std::vector<Value*> key{builder_.constant(formula.second), subject};
    const Noun path = constant_product(formula.first).value_or(Noun());
    if (path.is_cell()) {
      key.push_back(
          builder_.constant(Noun::direct(static_cast<uint64_t>(KeptMemos::cache_for(path)))));
    }
    return memoize(formula.second, subject, key, path.is_cell());
  }
  if (formula.tag.is("slog"_tas)) builder_.service(Service::slog, {clue});
  return body(position);
}

Value* Lowering::declare(Value* core, Value* clue) {
  if (core == nullptr) return nullptr;
  if (Shape* battery = builder_.battery_of(core)) {
    linker_.depend_on(battery, code_);
    for (const Registration* registration : linker_.registry().with_battery(battery->noun)) {
      if (match_shape(registration, builder_.shape_of(core)) == Match::yes) return core;
    }
  }
  // What is known about the core is dropped, so that calls into it are settled only after the
  // hint has had its effect.
  Value* declared = builder_.service(Service::declare, {core, clue});
  declared->is_registered_core = true;
  return declared;
}

// `assumptions` is for the nest cache: a no is saved only if the first is empty, and a yes only
// if the second is.
Value* Lowering::memoize(Noun body, Value* subject, std::vector<Value*> key, bool is_kept,
                         std::span<Value* const> assumptions) {
  Value* found = builder_.service(is_kept ? Service::find_kept_memo : Service::find_memo, key);
  Label& miss = builder_.new_label();
  builder_.jump_if_equal(found, builder_.constant(missing), true, miss);
  const auto compute = [&]() -> Value* {
    Value* product = evaluate(body, subject, Position::inner);
    if (product == nullptr) return nullptr;
    Label& done = builder_.new_label();
    for (size_t index = 0; index < assumptions.size() && builder_.is_reachable(); ++index) {
      Label& next = builder_.new_label();
      builder_.jump_if_equal(product, builder_.constant(Noun::loobean(index == 1)), false, next);
      if (builder_.is_reachable()) {
        builder_.jump_if_equal(assumptions[index], builder_.constant({}), false, done);
      }
      builder_.bind(next);
    }
    if (builder_.is_reachable()) {
      key.insert(key.begin(), product);
      builder_.service(is_kept ? Service::save_kept_memo : Service::save_memo, key);
    }
    builder_.bind(done);
    return product;
  };
  return either(
      miss, Position::inner, [&] { return found; }, compute);
}

Lowering::Binding Lowering::binding_of(Shape* battery, Shape* shape) {
  linker_.depend_on(battery, code_);
  Registry& registry = linker_.registry();
  const auto registrations = registry.with_battery(battery->noun);
  if (std::none_of(registrations.begin(), registrations.end(),
                   [](const Registration* one) { return one->claimed != nullptr; })) {
    return {};
  }
  for (const Registration* registration : registrations) {
    const Match match = match_shape(registration, shape);
    if (match == Match::undecided) return {.is_undecided = true};
    if (match == Match::yes) {
      if (registry.awaits_core(*registration)) return {.is_undecided = true};
      return {registration, registry.bind(*registration, shapes_.example(shape))};
    }
  }
  return {};
}

Value* Lowering::call_function(const Jet& jet, Value* core, std::span<Value* const> arguments) {
  std::vector<ir::Operand> operands;
  for (Value* argument : arguments) operands.push_back(builder_.operand(argument));
  Frame* const outer = builder_.frame();
  builder_.push_frame(Noun(), core);
  ir::Instruction& instruction = builder_.emit(ir::Op::jet, operands);
  builder_.set_frame(outer);
  instruction.jet = &jet;
  if (!arguments.empty() && !linker_.registry().is_checking())
    choose_intrinsic(instruction, arguments[0]);
  Value* product = builder_.result();
  product->is_atom = product->is_loobean = gives_loobean(jet.intrinsic);
  return product;
}

// Requires that the core has all of the jet's axes.
Value* Lowering::run_jet(const Jet& jet, const Registration& registration, Value* core,
                         Position position) {
  std::vector<Value*> arguments;
  for (const uint64_t axis : jet.axes) arguments.push_back(builder_.slot(core, axis));
  const Noun battery = registration.battery;
  switch (jet.kind) {
    case JetKind::function:
      return call_function(jet, core, arguments);
    case JetKind::mink:
      return builder_.service(Service::mink, arguments);
    case JetKind::mice:
      return builder_.service(Service::mice, arguments);
    case JetKind::cache:
    case JetKind::nest_cache: {
      const std::span<Value* const> all(arguments);
      const size_t key_size = all.size() - (jet.kind == JetKind::nest_cache ? 2 : 0);
      std::vector<Value*> key{builder_.constant(name_of(jet))};
      key.insert(key.end(), all.begin(), all.begin() + static_cast<ptrdiff_t>(key_size));
      return memoize(battery, core, key, false, all.subspan(key_size));
    }
    case JetKind::pruned:
      return evaluate(without(linker_.heap(), battery, jet.dead_formula), core, position);
    case JetKind::hook:
      break;
  }
  Heap& heap = linker_.heap();
  const Noun name = heap.cord(jet.hook);
  uint64_t axis = 1;
  for (const Registration* owner = &registration; owner != nullptr; owner = owner->parent) {
    for (Noun hooks = owner->hooks; hooks.is_cell(); hooks = hooks.tail()) {
      const Noun hook = hooks.head();
      if (hook.is_atom() || !equal(hook.head(), name)) continue;
      const Noun gate = heap.tuple(7, heap.tuple(0, axis), hook.tail());
      return evaluate(heap.tuple(9, 2, 10, heap.tuple(6, 0, 6), gate), core, position);
    }
    axis = peg(axis, owner->parent_axis);
  }
  return evaluate(battery, core, position);
}

// The body of a unit whose formula is the whole battery of `core`.
void Lowering::lower_arm(Value* core) {
  Callee callee = unit_.family->callee;
  const Binding binding = binding_of(callee.formula, callee.subject);
  Label& as_nock = builder_.new_label();
  const auto try_jet = [&](const Jet& jet, const Registration& registration) {
    for (const uint64_t axis : jet.axes) builder_.check_slot(core, axis, as_nock);
    if (builder_.is_reachable()) give(run_jet(jet, registration, core, Position::tail));
  };

  if (binding.jet != nullptr) {
    try_jet(*binding.jet, *binding.registration);
  } else if (binding.is_undecided) {
    Value* bound = builder_.service(Service::bound_jet, {core});
    // A copy, since binding a jet may change the registry's own list.
    const auto all = linker_.registry().with_battery(callee.formula->noun);
    for (const Registration* registration : std::vector(all.begin(), all.end())) {
      if (registration->claimed == nullptr) continue;
      Label& next = builder_.new_label();
      builder_.jump_if_equal(bound, builder_.constant(name_of(*registration->claimed)), false,
                             next);
      try_jet(*registration->claimed, *registration);
      builder_.bind(next);
    }
  } else {
    return give(evaluate(callee.formula->noun, core, Position::tail));
  }
  builder_.bind(as_nock);
  callee.mode = Callee::Mode::nock;
  if (builder_.is_reachable()) give(call(callee, core, Position::tail));
}

}  // namespace fief
