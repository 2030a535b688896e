#include "serf/nock/linker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "common/mug.hpp"
#include "serf/nock/lowering.hpp"

namespace fief {
namespace {

// Small formulas recur in many cores, but no arm needs code for more shapes than this.
constexpr uint32_t max_families_per_formula = 48;
constexpr size_t min_sweep_interval = 10'000;

}  // namespace

Arena::Arena()
    : region_(fixed_heads_offset + sizeof(uint16_t) * stamp_count),
      context_(new (region_.begin()) Context),
      fresh_(context_ + 1, fixed_heads_offset - sizeof(Context), std::pmr::null_memory_resource()),
      pool_({.max_blocks_per_chunk = 64, .largest_required_pool_block = 1 << 20}, &fresh_) {}

size_t Linker::CalleeHash::operator()(const Callee& callee) const {
  const uint64_t subject = callee.subject != nullptr ? callee.subject->id : 0;
  return (subject << 32 | callee.formula->id) * 3 + static_cast<size_t>(callee.mode);
}

Linker::Linker(Heap& heap, Registry& registry, Arena& arena, Executor& executor,
               const MachineOptions& options)
    : RootSet(heap),
      heap_(heap),
      registry_(registry),
      arena_(arena),
      executor_(executor),
      options_(options),
      allocator_(arena.memory()),
      shapes_(heap, registry, arena.fixed_heads()),
      sweep_after_(min_sweep_interval) {
  registry_.watch([this](const Registration& changed) { invalidate(changed); });
}

Linker::~Linker() {
  registry_.watch([](const Registration&) {});
  for (Selector* selector : selectors_) allocator_.delete_object(selector);
}

Family& Linker::family(Callee callee) {
  const auto [found, is_new] = families_.try_emplace(callee);
  found->second.callee = callee;
  added_count_ += is_new ? 1 : 0;
  return found->second;
}

Family& Linker::family_within_limit(Callee callee) {
  if (callee.subject != nullptr && callee.formula->family_count >= max_families_per_formula) {
    const auto found = families_.find(callee);
    if (found != families_.end() && found->second.layout) return found->second;
    callee.subject = shapes_.chain(callee.subject->head, shapes_.any());
  }
  return family(callee);
}

Unit* Linker::unit(Family& family, Layout layout, bool is_fallback) {
  for (Unit* unit : family.units) {
    if (unit->layout == layout && unit->is_fallback == is_fallback) return unit;
  }
  return family.units.emplace_back(allocator_.new_object<Unit>(
      Unit{executor_.lazy_entry(), nullptr, &family, layout, is_fallback}));
}

Selector* Linker::selector(Selector::Kind kind, uint64_t axis) {
  Selector*& shared = shared_selectors_[{kind, axis}];
  if (shared == nullptr) shared = add_selector({kind, axis});
  return shared;
}

Selector* Linker::add_selector(Selector&& selector) {
  auto* added = allocator_.new_object<Selector>(std::move(selector));
  // The high half names the selector; the low bits spread selectors over the cache.
  const auto spread = static_cast<uint16_t>(++selector_count_ * 40503);
  added->code = static_cast<uint64_t>(arena_.offset_of(added)) << 32 | spread;
  return selectors_.emplace_back(added);
}

void Linker::depend_on(Shape* battery, Code& code) {
  if (!battery->dependents.empty() && battery->dependents.back() == code.unit) return;
  battery->dependents.push_back(code.unit);
}

void Linker::invalidate(const Registration& changed) {
  Shape* battery = changed.battery.is_cell() ? shapes_.find_formula(changed.battery) : nullptr;
  if (battery == nullptr) return;
  for (Unit* unit : std::exchange(battery->dependents, {})) discard_code(*unit);
}

// Code that is running goes on as it was, and is freed by a later sweep.
void Linker::discard_code(Unit& unit) {
  unit.code = nullptr;
  unit.entry = executor_.lazy_entry();
  ++added_count_;
}

Unit* Linker::used_unit(Callee callee, Layout layout) {
  Family& found = family(callee);
  found.is_used = true;
  return unit(found, layout, false);
}

Unit* Linker::crashing_unit() { return used_unit({shapes_.formula(heap_.tuple(0, 0))}); }

Unit* Linker::unjetted(Noun core) {
  Shape* shape = shapes_.classify_core(core);
  return used_unit({shape->head, shape});
}

Unit* Linker::resolve_arm(const Selector& selector, Noun core) {
  const std::optional<Noun> arm = slot(core, selector.axis);
  if (!arm || arm->is_atom()) return crashing_unit();
  Shape* shape = shapes_.classify_core(core);
  Layout layout;
  if (selector.kind == Selector::Kind::arm_with_sample) {
    Shape* context = shape->tail != nullptr ? shape->tail->tail : nullptr;
    shape = shapes_.chain(shape->head,
                          shapes_.chain(nullptr, context != nullptr ? context : shapes_.any()));
    for (const bool is_split : {true, false, true}) layout.add(is_split);
  }
  const auto mode = selector.axis == 2 ? Callee::Mode::may_be_jet : Callee::Mode::nock;
  return used_unit({shapes_.formula(*arm), shape, mode}, layout);
}

Unit* Linker::resolve_context(const Selector& selector, Noun context) {
  Shape* shape = shapes_.classify(context);
  for (size_t i = selector.heads.size(); i-- > 0;) shape = shapes_.chain(selector.heads[i], shape);
  return used_unit({selector.formula, shape, selector.mode}, selector.layout);
}

// A cell that is evaluated a second time is worth compiling.
Unit* Linker::resolve_formula(Noun formula, Noun* arguments) {
  const Shape* shape = shapes_.stamped(formula);
  if (shape != nullptr) return used_unit({shapes_.formula(formula)});
  formula.cell()->stamp = shapes_.any()->id;
  arguments[0] = heap_.cell(arguments[0], formula);
  if (walker_ == nullptr) {
    const Noun evaluate = heap_.tuple(2, heap_.tuple(0, 2), 0, 3);
    walker_ = used_unit({shapes_.formula(evaluate), nullptr, Callee::Mode::walk});
  }
  return walker_;
}

Unit* Linker::resolve(const Selector& selector, Noun key, Noun* arguments) {
  const bool is_arm =
      selector.kind == Selector::Kind::arm || selector.kind == Selector::Kind::arm_with_sample;
  if (key.is_atom()) {
    return selector.kind == Selector::Kind::context ? resolve_context(selector, key)
                                                    : crashing_unit();
  }
  if (is_arm && key.head().is_atom()) return crashing_unit();

  // Most misses are cores that were not stamped, and whose shape is in the cache.
  if (is_arm) shapes_.classify_core(key);
  if (selector.kind == Selector::Kind::context) shapes_.classify(key);
  if (Unit* unit = cached(selector, key)) return unit;

  Unit* found = is_arm                                     ? resolve_arm(selector, key)
                : selector.kind == Selector::Kind::context ? resolve_context(selector, key)
                                                           : resolve_formula(key, arguments);
  if (found != walker_) {
    const uint64_t wanted = selector.code + key.cell()->stamp;
    arena_.context().dispatch[static_cast<uint16_t>(wanted)] = {wanted, found};
  }
  return found;
}

void Linker::compile(Unit& unit) {
  auto code = std::make_unique<Code>(arena_.memory());
  code->unit = &unit;
  ir::Function function;
  Lowering(*this, *code, function).lower();
  const ir::Liveness liveness(function);
  if (options_.on_compile) options_.on_compile(name_of(unit), ir::print(function, *code));
  unit.entry = executor_.compile(function, liveness, *code);
  unit.code = codes_.emplace_back(std::move(code)).get();
  if (is_sweep_due()) arena_.context().heap_limit = 0;
  if (Sampler* sampler = arena_.context().sampler) sampler->compiled();
}

const Registration* Linker::nearest_label(const Unit& unit) const {
  const Callee& callee = unit.family->callee;
  const auto first_of = [this](const Shape* battery) {
    const auto registrations = registry_.with_battery(battery->noun);
    return registrations.empty() ? nullptr : registrations.front();
  };
  const Registration* nearest = first_of(callee.formula);
  for (const Shape* shape = callee.subject; shape != nullptr && nearest == nullptr;
       shape = shape->tail) {
    if (shape->head != nullptr) nearest = first_of(shape->head);
  }
  return nearest;
}

std::string Linker::name_of(const Unit& unit) {
  const Callee& callee = unit.family->callee;
  std::string label;
  if (const Registration* named = nearest_label(unit)) {
    label = (named->parent != nullptr ? named->parent->name + "/" : "") + named->name;
  }
  std::replace_if(
      label.begin(), label.end(), [](char letter) { return letter <= ' '; }, '?');
  return fmt::format("nock {} {:08x}", label, mug(callee.formula->noun));
}

void Linker::mark(const Code& code, std::vector<Family*>& pending) {
  for (Shape* shape : code.shapes) ShapeTable::mark(shape);
  for (Unit* callee : code.callees) pending.push_back(callee->family);
  for (Selector* selector : code.selectors) {
    selector->is_marked = true;
    ShapeTable::mark(selector->formula);
    for (Shape* head : selector->heads) ShapeTable::mark(head);
  }
}

void Linker::sweep(const std::vector<const Code*>& running) {
  const std::unordered_set<const Code*> on_stack(running.begin(), running.end());
  std::vector<Family*> pending;
  for (const Code* code : on_stack) {
    pending.push_back(code->unit->family);
    mark(*code, pending);
  }
  for (auto& [callee, family] : families_) {
    if (std::exchange(family.is_used, false)) pending.push_back(&family);
  }
  while (!pending.empty()) {
    Family& family = *pending.back();
    pending.pop_back();
    if (std::exchange(family.is_marked, true)) continue;
    ShapeTable::mark(family.callee.formula);
    ShapeTable::mark(family.callee.subject);
    for (const Unit* unit : family.units) {
      if (unit->code != nullptr) mark(*unit->code, pending);
    }
  }

  for (const auto& shape : shapes_.all()) {
    std::erase_if(shape->dependents, [](const Unit* unit) { return !unit->family->is_marked; });
    if (!shape->dependents.empty()) ShapeTable::mark(shape.get());
  }
  std::erase_if(codes_, [&](const auto& code) {
    const Unit& unit = *code->unit;
    return !on_stack.contains(code.get()) && (!unit.family->is_marked || unit.code != code.get());
  });
  std::erase_if(shared_selectors_, [](const auto& entry) { return !entry.second->is_marked; });
  std::erase_if(selectors_, [this](Selector* selector) {
    if (std::exchange(selector->is_marked, false)) return false;
    allocator_.delete_object(selector);
    return true;
  });
  for (auto at = families_.begin(); at != families_.end();) {
    Family& family = at->second;
    if (std::exchange(family.is_marked, false)) {
      ++at;
      continue;
    }
    if (family.layout) --family.callee.formula->family_count;
    for (Unit* unit : family.units) allocator_.delete_object(unit);
    at = families_.erase(at);
  }
  shapes_.sweep();
  walker_ = nullptr;

  std::memset(arena_.context().dispatch, 0, sizeof arena_.context().dispatch);
  traced_count_ = 0;
  // What is new survives one sweep anyway, so only the rest shows how much code is in use.
  sweep_after_ =
      std::max(min_sweep_interval, families_.size() - std::min(families_.size(), added_count_));
  added_count_ = 0;
}

void Linker::trace(Collector& collector) {
  for (size_t i = collector.is_minor() ? traced_count_ : 0; i < codes_.size(); ++i) {
    for (Noun& constant : codes_[i]->constants) collector.visit(constant);
  }
  traced_count_ = codes_.size();
}

}  // namespace fief
