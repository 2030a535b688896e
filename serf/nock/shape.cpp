#include "serf/nock/shape.hpp"

#include <atomic>

#include "common/equal.hpp"
#include "common/error.hpp"
#include "common/mug.hpp"
#include "common/work_stack.hpp"

namespace fief {
namespace {

constexpr uint32_t any_stamp = 2;
// Far beyond any Hoon subject. It stops a program whose subject grows from making shapes forever.
constexpr uint32_t max_depth = 1000;

// One count for the process, since nouns can outlive the machine that stamped them.
uint32_t next_id() {
  static std::atomic<uint32_t> last = any_stamp;
  const uint32_t id = ++last;
  ensure(id < stamp_count, "out of shape ids");
  return id;
}

uint64_t key_of(const Shape* head, const Shape* tail) {
  return uint64_t{head != nullptr ? head->id : 0} << 32 | tail->id;
}

Shape* find_equal(const std::unordered_multimap<uint32_t, Shape*>& by_mug, Shape::Kind kind,
                  Noun noun) {
  for (auto [at, end] = by_mug.equal_range(mug(noun)); at != end; ++at) {
    if (at->second->kind == kind && equal(at->second->noun, noun)) return at->second;
  }
  return nullptr;
}

}  // namespace

ShapeTable::ShapeTable(Heap& heap, const Registry& registry, std::span<uint16_t> fixed_heads_by_id)
    : RootSet(heap), heap_(heap), registry_(registry), fixed_heads_by_id_(fixed_heads_by_id) {
  any_.id = any_stamp;
  by_id_.insert(any_stamp, &any_);
}

ShapeTable::~ShapeTable() = default;

Shape* ShapeTable::add(Shape::Kind kind, Shape* head, Shape* tail, Noun noun) {
  Shape* shape = shapes_.emplace_back(std::make_unique<Shape>()).get();
  shape->kind = kind;
  shape->id = next_id();
  shape->head = head;
  shape->tail = tail;
  shape->noun = noun;
  shape->depth = tail != nullptr ? tail->depth + 1 : 0;
  shape->ends_exact = kind == Shape::Kind::core || (tail != nullptr && tail->ends_exact);
  shape->fixed_heads =
      shape->is_exact() ? UINT16_MAX : tail->fixed_heads << 1 | int{head != nullptr};
  if (noun.is_cell()) noun.cell()->stamp = shape->id;
  index(shape);
  return shape;
}

void ShapeTable::index(Shape* shape) {
  by_id_.insert(shape->id, shape);
  fixed_heads_by_id_[shape->id] = shape->fixed_heads;
  if (shape->tail != nullptr) {
    by_parts_.insert(key_of(shape->head, shape->tail), shape);
  } else {
    by_mug_.emplace(mug(shape->noun), shape);
  }
}

Shape* ShapeTable::find_formula(Noun cell) {
  Shape* shape = stamped(cell);
  if (shape != nullptr && shape->kind == Shape::Kind::formula) return shape;
  shape = find_equal(by_mug_, Shape::Kind::formula, cell);
  if (shape != nullptr) cell.cell()->stamp = shape->id;
  return shape;
}

Shape* ShapeTable::formula(Noun cell) {
  Shape* shape = find_formula(cell);
  return shape != nullptr ? shape : add(Shape::Kind::formula, nullptr, nullptr, cell);
}

Shape* ShapeTable::battery(Noun noun, bool is_last) {
  if (noun.is_atom()) return nullptr;
  Shape* shape = stamped(noun);
  if (shape != nullptr && shape != &any_) {
    return shape->kind == Shape::Kind::formula ? shape : nullptr;
  }
  // A battery can be as plain as [0 3]. Asking the registry takes a mug, which data may lack.
  const bool is_battery = looks_like_battery(noun) || ((is_last || cached_mug(noun) != 0) &&
                                                       !registry_.with_battery(noun).empty());
  return is_battery ? formula(noun) : nullptr;
}

Shape* ShapeTable::chain(Shape* head, Shape* tail) {
  if (head == nullptr && tail == &any_) return &any_;
  if (Shape* known = by_parts_.find(key_of(head, tail))) return known;
  if (head != nullptr && tail->kind == Shape::Kind::core) {
    return add(Shape::Kind::core, head, tail, heap_.cell(head->noun, tail->noun));
  }
  return add(Shape::Kind::chain, head, tail, {});
}

Shape* ShapeTable::stamp(Noun cell, Shape* head, Shape* tail) {
  Shape* shape = nullptr;
  if (head != nullptr && tail == &any_) {
    // Only a %fast hint tells a constant payload from a variable one.
    for (const Registration* root : registry_.with_battery(head->noun)) {
      if (root->parent != nullptr || !equal(root->payload, cell.tail())) continue;
      shape = find_equal(by_mug_, Shape::Kind::core, cell);
      if (shape == nullptr) shape = add(Shape::Kind::core, head, nullptr, cell);
    }
  }
  if (shape == nullptr) shape = chain(head, tail->depth < max_depth ? tail : &any_);
  cell.cell()->stamp = shape->id;
  return shape;
}

Shape* ShapeTable::classify(Noun noun) {
  WorkStack<Noun> unstamped;
  Shape* shape = &any_;
  for (; noun.is_cell() && unstamped.size() < max_depth; noun = noun.tail()) {
    if (Shape* known = noun.cell()->stamp > variable_stamp ? stamped(noun) : nullptr) {
      if (known->kind != Shape::Kind::formula) shape = known;
      break;
    }
    unstamped.push(noun);
  }
  while (!unstamped.empty()) {
    const Noun cell = unstamped.pop();
    const bool is_variable = cell.cell()->stamp == variable_stamp;
    shape = stamp(cell, is_variable ? nullptr : battery(cell.head(), cell.tail().is_atom()), shape);
  }
  return shape;
}

Shape* ShapeTable::classify_core(Noun core) {
  Shape* shape = stamped(core);
  if (shape != nullptr && shape->head != nullptr) return shape;
  return stamp(core, formula(core.head()), classify(core.tail()));
}

Noun ShapeTable::example(const Shape* shape) {
  std::vector<Noun> heads;
  for (; shape->kind == Shape::Kind::chain; shape = shape->tail) {
    heads.push_back(shape->head != nullptr ? shape->head->noun : Noun());
  }
  Noun noun = shape->noun;
  for (size_t i = heads.size(); i-- > 0;) noun = heap_.cell(heads[i], noun);
  return noun;
}

void ShapeTable::mark(Shape* shape) {
  for (; shape != nullptr && !shape->is_marked; shape = shape->tail) {
    shape->is_marked = true;
    if (shape->head != nullptr) shape->head->is_marked = true;
  }
}

void ShapeTable::sweep() {
  std::erase_if(shapes_, [](const auto& shape) { return !shape->is_marked; });
  traced_count_ = 0;
  by_id_ = {};
  by_parts_ = {};
  by_mug_.clear();
  const auto table = std::as_writable_bytes(fixed_heads_by_id_);
  release_pages(table.data(), table.data() + table.size());
  by_id_.insert(any_stamp, &any_);
  for (const auto& shape : shapes_) {
    shape->is_marked = false;
    index(shape.get());
  }
}

void ShapeTable::trace(Collector& collector) {
  for (size_t i = collector.is_minor() ? traced_count_ : 0; i < shapes_.size(); ++i) {
    collector.visit(shapes_[i]->noun);
  }
  traced_count_ = shapes_.size();
}

}  // namespace fief
