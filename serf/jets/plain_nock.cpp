#include "serf/jets/plain_nock.hpp"

#include <algorithm>
#include <array>

#include "common/equal.hpp"
#include "common/work_stack.hpp"

namespace fief {
namespace {

class Interpreter {
 public:
  Interpreter(Heap& heap, uint64_t max_steps, const JetFinder& find_jet)
      : heap_(heap), steps_(max_steps), find_jet_(find_jet) {}

  PlainResult run(Noun subject, Noun formula) {
    for (State state = evaluate(subject, formula);;) {
      if (state == State::crashed) return {PlainResult::Kind::crash};
      if (state == State::has_product) {
        if (frames_.empty()) return {PlainResult::Kind::product, product_};
        state = resume(frames_.pop());
      } else {
        if (steps_ == 0) return {PlainResult::Kind::out_of_steps};
        --steps_;
        state = begin();
      }
    }
  }

  [[nodiscard]] uint64_t steps_left() const { return steps_; }

 private:
  enum class State : uint8_t { has_formula, has_product, crashed };

  // Nock's opcodes, and the pair of formulas that has none.
  enum class Operation : uint8_t {
    part,
    constant,
    evaluate,
    is_cell,
    increment,
    is_equal,
    branch,
    compose,
    push,
    pull,
    edit,
    hint,
    pair,
  };

  // An operation that waits for a product.
  struct Frame {
    Operation operation;
    bool is_second;  // It already has one product, in place of its subject.
    Noun subject;
    Noun rest;  // What is left of its formula.
  };

  State evaluate(Noun subject, Noun formula) {
    subject_ = subject;
    formula_ = formula;
    return State::has_formula;
  }

  State give(std::optional<Noun> product) {
    if (!product) return State::crashed;
    product_ = *product;
    return State::has_product;
  }

  State await(Operation operation, Noun first, Noun rest) {
    frames_.push({operation, false, subject_, rest});
    return evaluate(subject_, first);
  }

  State begin() {
    Noun opcode;
    Noun operand;
    if (!unpack(formula_, opcode, operand)) return State::crashed;
    if (opcode.is_cell()) return await(Operation::pair, opcode, operand);
    if (opcode.is_big() || opcode.value() > 11) return State::crashed;
    const auto operation = static_cast<Operation>(opcode.value());
    if (operation == Operation::part) return give(slot(subject_, operand));
    if (operation == Operation::constant) return give(operand);
    if (operation == Operation::is_cell || operation == Operation::increment) {
      return await(operation, operand, {});
    }

    Noun first;
    Noun second;
    if (!unpack(operand, first, second)) return State::crashed;
    switch (operation) {
      case Operation::pull:
        return await(operation, second, first);
      case Operation::edit:
        return first.is_cell() ? await(operation, second, first) : State::crashed;
      case Operation::hint:
        return first.is_cell() ? await(operation, first.tail(), second)
                               : evaluate(subject_, second);
      default:
        return await(operation, first, second);
    }
  }

  State resume(const Frame& frame) {
    if (frame.is_second) return finish(frame.operation, frame.subject, frame.rest);
    switch (frame.operation) {
      case Operation::is_cell:
        return give(Noun::loobean(product_.is_cell()));
      case Operation::increment:
        return product_.is_atom() ? give(heap_.increment(product_)) : State::crashed;
      case Operation::branch:
        if (frame.rest.is_atom() || !product_.is_direct() || product_.value() > 1) {
          return State::crashed;
        }
        return evaluate(frame.subject, product_.is_zero() ? frame.rest.head() : frame.rest.tail());
      case Operation::compose:
        return evaluate(product_, frame.rest);
      case Operation::push:
        return evaluate(heap_.cell(product_, frame.subject), frame.rest);
      case Operation::pull:
        return pull(product_, frame.rest);
      case Operation::hint:
        return evaluate(frame.subject, frame.rest);
      default:
        frames_.push({frame.operation, true, product_, frame.rest});
        return evaluate(frame.subject,
                        frame.operation == Operation::edit ? frame.rest.tail() : frame.rest);
    }
  }

  State finish(Operation operation, Noun first, Noun rest) {
    if (operation == Operation::pair) return give(heap_.cell(first, product_));
    if (operation == Operation::is_equal) return give(Noun::loobean(equal(first, product_)));
    if (operation == Operation::edit) return give(heap_.edit(first, rest.head(), product_));
    return evaluate(first, product_);
  }

  State pull(Noun core, Noun axis) {
    const std::optional<Noun> arm = slot(core, axis);
    if (!arm) return State::crashed;
    if (const Jet* jet = find_jet_ && axis.is(Noun::direct(2)) ? find_jet_(core) : nullptr) {
      const size_t used = heap_.bytes_used();
      const JetResult result = run_jet(heap_, *jet, core);
      steps_ -= std::min(steps_, (heap_.bytes_used() - used) / sizeof(uint64_t));
      if (result.kind == JetResult::Kind::product) return give(result.noun);
      if (result.kind == JetResult::Kind::crash) return State::crashed;
    }
    return evaluate(core, *arm);
  }

  Heap& heap_;
  uint64_t steps_;
  const JetFinder& find_jet_;
  Noun subject_;
  Noun formula_;
  Noun product_;
  WorkStack<Frame> frames_;
};

// `core` with `part` at `axis`. An atom that is in the way becomes a cell.
Noun place(Heap& heap, Noun core, uint64_t axis, Noun part) {
  for (; !slot(core, axis); axis /= 2)
    part = axis % 2 == 0 ? heap.cell(part, {}) : heap.cell({}, part);
  return heap.edit(core, Noun::direct(axis), part).value();
}

}  // namespace

PlainResult plain_nock(Heap& heap, Noun subject, Noun formula, uint64_t max_steps,
                       const JetFinder& find_jet) {
  Interpreter interpreter(heap, max_steps, find_jet);
  PlainResult result = interpreter.run(subject, formula);
  result.steps = max_steps - interpreter.steps_left();
  return result;
}

bool agrees(JetResult jetted, const PlainResult& plain) {
  if (jetted.kind == JetResult::Kind::decline) return true;
  if (jetted.kind == JetResult::Kind::crash) return plain.kind == PlainResult::Kind::crash;
  return plain.kind == PlainResult::Kind::product && equal(plain.product, jetted.noun);
}

Noun with_probe(Heap& heap, const Jet& jet, Noun core, Noun probe) {
  const size_t count = jet.axes.size() - jet.unprobed_axes;
  for (size_t i = 0; i < count; ++i) {
    const bool is_last = jet.run != nullptr && i + 1 == count;
    core = place(heap, core, jet.axes[i], is_last ? probe : probe.head());
    if (!is_last) probe = probe.tail();
  }
  return core;
}

JetResult run_jet(Heap& heap, const Jet& jet, Noun core) {
  if (jet.run == nullptr) return JetResult::decline();
  std::array<Noun, Jet::max_axes> arguments;
  for (size_t i = 0; i < jet.axes.size(); ++i) {
    const std::optional<Noun> argument = slot(core, jet.axes[i]);
    if (!argument) return JetResult::decline();
    arguments[i] = *argument;
  }
  return jet.run(heap, arguments.data());
}

}  // namespace fief
