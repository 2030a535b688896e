// Runs the arms on what is known of their subject, making no calls and taking both branches.
#include "serf/jets/evident.hpp"

#include <bit>
#include <deque>
#include <vector>

#include "common/work_stack.hpp"

namespace fief {
namespace {

// What is known of a noun. A null Shape pointer means nothing.
struct Shape {
  enum class Kind : uint8_t { constant, pair, core };

  Kind kind;
  Noun constant = {};
  const Shape* head = nullptr;
  const Shape* tail = nullptr;
  const Registration* core = nullptr;
};

class Search {
 public:
  Search(Heap& heap, const Registration& owner, const AddChild& add)
      : heap_(heap), owner_(owner), add_(add) {}

  void run(uint64_t& steps) {
    read(owner_.battery, core(&owner_), false);
    while (!tasks_.empty() && steps > 0) {
      const Task task = tasks_.pop();
      if (task.step == Step::read) --steps;
      perform(task);
    }
  }

 private:
  enum class Step : uint8_t { read, pair, compose, push, fast };

  struct Task {
    Step step;
    bool is_wanted;  // Whether it leaves its product on `products_`.
    Noun formula;
    const Shape* subject;
  };

  const Shape* make(const Shape& shape) { return &shapes_.emplace_back(shape); }
  const Shape* constant(Noun noun) { return make({Shape::Kind::constant, noun}); }
  const Shape* core(const Registration* of) {
    return make({.kind = Shape::Kind::core, .core = of});
  }

  static bool is_constant(const Shape* shape) {
    return shape != nullptr && shape->kind == Shape::Kind::constant;
  }

  const Shape* pair(const Shape* head, const Shape* tail) {
    if (head == nullptr && tail == nullptr) return nullptr;
    if (is_constant(head) && is_constant(tail)) {
      return constant(heap_.cell(head->constant, tail->constant));
    }
    return make({.kind = Shape::Kind::pair, .head = head, .tail = tail});
  }

  const Shape* part(const Shape* shape, uint64_t axis) {
    while (shape != nullptr && axis > 1) {
      if (is_constant(shape)) {
        const std::optional<Noun> found = slot(shape->constant, axis);
        return found ? constant(*found) : nullptr;
      }
      // The first steps of `axis` that this shape knows about.
      const bool is_pair = shape->kind == Shape::Kind::pair;
      const uint64_t known = is_pair ? 2 : shape->core->parent_axis;
      if (known == 0 || std::bit_width(known) > std::bit_width(axis)) return nullptr;
      const uint64_t rest = std::bit_width(axis) - std::bit_width(known);
      if (is_pair) {
        shape = axis >> rest == 2 ? shape->head : shape->tail;
      } else {
        shape = axis >> rest == known ? core(shape->core->parent) : nullptr;
      }
      const uint64_t top = uint64_t{1} << rest;
      axis = top | (axis & (top - 1));
    }
    return axis == 0 ? nullptr : shape;
  }

  const Shape* declare(const Shape* clue_shape, const Shape* made) {
    const Shape* battery = part(made, 2);
    if (!is_constant(clue_shape) || !is_constant(battery)) return made;
    const std::optional<Clue> clue = parse_clue(clue_shape->constant);
    if (!clue || clue->parent_axis == 0) return made;
    const Shape* parent = part(made, clue->parent_axis);
    if (parent != nullptr && parent->kind != Shape::Kind::core) return made;
    return core(add_(battery->constant, *clue, parent != nullptr ? *parent->core : owner_));
  }

  void read(Noun formula, const Shape* subject, bool is_wanted) {
    tasks_.push({Step::read, is_wanted, formula, subject});
  }

  void perform(const Task& task) {
    if (task.step == Step::read) return expand(task);
    const Shape* last = take();
    if (task.step == Step::compose) return read(task.formula, last, task.is_wanted);
    if (task.step == Step::push)
      return read(task.formula, pair(last, task.subject), task.is_wanted);
    const Shape* first = take();
    const Shape* product = task.step == Step::pair ? pair(first, last) : declare(first, last);
    give(task, product);
  }

  // Reads both formulas, then takes `step` on their products.
  void read_both(const Task& task, Step step, Noun first, Noun second) {
    tasks_.push({step, task.is_wanted, {}, nullptr});
    read(second, task.subject, true);
    read(first, task.subject, true);
  }

  void expand(const Task& task) {
    Noun opcode;
    Noun operand;
    if (!unpack(task.formula, opcode, operand)) return give(task, nullptr);
    if (opcode.is_cell()) {
      if (task.is_wanted) return read_both(task, Step::pair, opcode, operand);
      read(operand, task.subject, false);
      return read(opcode, task.subject, false);
    }
    if (opcode.is_zero() || opcode.is(Noun::direct(1))) {
      if (!task.is_wanted) return;
      if (!opcode.is_zero()) return give(task, constant(operand));
      return give(task, operand.is_direct() ? part(task.subject, operand.value()) : nullptr);
    }
    if (opcode.is_big() || operand.is_atom()) return give(task, nullptr);
    expand_operation(task, opcode.value(), operand);
  }

  void expand_operation(const Task& task, uint64_t opcode, Noun operand) {
    const Noun first = operand.head();
    const Noun second = operand.tail();
    const auto search = [&](Noun formula) { read(formula, task.subject, false); };
    switch (opcode) {
      case 7:
      case 8:
        tasks_.push(
            {opcode == 7 ? Step::compose : Step::push, task.is_wanted, second, task.subject});
        return read(first, task.subject, true);
      case 11:
        if (first.is_cell() && first.head().is("fast"_tas)) {
          return read_both(task, Step::fast, first.tail(), second);
        }
        return read(second, task.subject, task.is_wanted);
      case 3:
      case 4:
        search(operand);
        break;
      case 6:
        if (second.is_cell()) {
          search(second.tail());
          search(second.head());
        }
        search(first);
        break;
      case 9:
        search(second);
        break;
      case 10:
        if (first.is_cell()) search(first.tail());
        search(second);
        break;
      case 2:
      case 5:
      case 12:
        search(second);
        search(first);
        break;
      default:
        break;
    }
    give(task, nullptr);
  }

  const Shape* take() {
    const Shape* product = products_.back();
    products_.pop_back();
    return product;
  }

  void give(const Task& task, const Shape* product) {
    if (task.is_wanted) products_.push_back(product);
  }

  Heap& heap_;
  const Registration& owner_;
  const AddChild& add_;
  std::deque<Shape> shapes_;
  WorkStack<Task> tasks_;
  std::vector<const Shape*> products_;
};

}  // namespace

void find_evident_children(Heap& heap, const Registration& owner, uint64_t& steps,
                           const AddChild& add) {
  Search(heap, owner, add).run(steps);
}

}  // namespace fief
