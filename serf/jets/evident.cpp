// Runs the arms on what is known of their subject, making no calls and taking both branches.
#include "serf/jets/evident.hpp"

#include <deque>
#include <vector>

#include "common/formula.hpp"
#include "common/work_stack.hpp"

namespace fief {
namespace {

// What is known of a noun. A null pointer means nothing.
struct Known {
  enum class Kind : uint8_t { constant, pair, core };

  Kind kind;
  Noun constant = {};
  const Known* head = nullptr;
  const Known* tail = nullptr;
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
    const Known* subject;
  };

  const Known* make(const Known& known) { return &known_.emplace_back(known); }
  const Known* constant(Noun noun) { return make({Known::Kind::constant, noun}); }
  const Known* core(const Registration* of) {
    return make({.kind = Known::Kind::core, .core = of});
  }

  static bool is_constant(const Known* known) {
    return known != nullptr && known->kind == Known::Kind::constant;
  }

  const Known* pair(const Known* head, const Known* tail) {
    if (head == nullptr && tail == nullptr) return nullptr;
    if (is_constant(head) && is_constant(tail)) {
      return constant(heap_.cell(head->constant, tail->constant));
    }
    return make({.kind = Known::Kind::pair, .head = head, .tail = tail});
  }

  const Known* part(const Known* known, uint64_t axis) {
    while (known != nullptr && axis > 1) {
      if (is_constant(known)) {
        const std::optional<Noun> found = slot(known->constant, axis);
        return found ? constant(*found) : nullptr;
      }
      if (known->kind == Known::Kind::core) {
        axis = axis_within(known->core->parent_axis, axis);
        known = core(known->core->parent);
      } else {
        const bool is_head = axis_within(2, axis) != 0;
        axis = axis_within(is_head ? 2 : 3, axis);
        known = is_head ? known->head : known->tail;
      }
    }
    return axis == 0 ? nullptr : known;
  }

  const Known* declare(const Known* known_clue, const Known* made) {
    const Known* battery = part(made, 2);
    if (!is_constant(known_clue) || !is_constant(battery)) return made;
    const std::optional<Clue> clue = parse_clue(known_clue->constant);
    if (!clue || clue->parent_axis == 0) return made;
    const Known* parent = part(made, clue->parent_axis);
    if (parent != nullptr && parent->kind != Known::Kind::core) return made;
    return core(add_(battery->constant, *clue, parent != nullptr ? *parent->core : owner_));
  }

  void read(Noun formula, const Known* subject, bool is_wanted) {
    tasks_.push({Step::read, is_wanted, formula, subject});
  }

  void perform(const Task& task) {
    if (task.step == Step::read) return expand(task);
    const Known* last = take();
    if (task.step == Step::compose) return read(task.formula, last, task.is_wanted);
    if (task.step == Step::push)
      return read(task.formula, pair(last, task.subject), task.is_wanted);
    const Known* first = take();
    const Known* product = task.step == Step::pair ? pair(first, last) : declare(first, last);
    give(task, product);
  }

  // Reads both formulas, then takes `step` on their products.
  void read_both(const Task& task, Step step, Noun first, Noun second) {
    tasks_.push({step, task.is_wanted, {}, nullptr});
    read(second, task.subject, true);
    read(first, task.subject, true);
  }

  void expand(const Task& task) {
    using Kind = Formula::Kind;
    const Formula formula(task.formula);
    if (formula.kind == Kind::compose || formula.kind == Kind::push) {
      const Step step = formula.kind == Kind::push ? Step::push : Step::compose;
      tasks_.push({step, task.is_wanted, formula.second, task.subject});
      read(formula.first, task.subject, true);
    } else if (formula.kind == Kind::hint && formula.tag.is("fast"_tas)) {
      read_both(task, Step::fast, formula.first, formula.second);
    } else if (formula.kind == Kind::hint || formula.kind == Kind::static_hint) {
      read(formula.second, task.subject, task.is_wanted);
    } else if (task.is_wanted && formula.kind == Kind::cons) {
      read_both(task, Step::pair, formula.first, formula.second);
    } else if (task.is_wanted && formula.kind == Kind::constant) {
      give(task, constant(formula.first));
    } else if (task.is_wanted && formula.kind == Kind::slot && formula.axis.is_direct()) {
      give(task, part(task.subject, formula.axis.value()));
    } else {
      all_parts(formula, [&](Noun inner) {
        read(inner, task.subject, false);
        return true;
      });
      give(task, nullptr);
    }
  }

  const Known* take() {
    const Known* product = products_.back();
    products_.pop_back();
    return product;
  }

  void give(const Task& task, const Known* product) {
    if (task.is_wanted) products_.push_back(product);
  }

  Heap& heap_;
  const Registration& owner_;
  const AddChild& add_;
  std::deque<Known> known_;
  WorkStack<Task> tasks_;
  std::vector<const Known*> products_;
};

}  // namespace

void find_evident_children(Heap& heap, const Registration& owner, uint64_t& steps,
                           const AddChild& add) {
  Search(heap, owner, add).run(steps);
}

}  // namespace fief
