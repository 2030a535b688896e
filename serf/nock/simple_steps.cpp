#include "serf/nock/simple_steps.hpp"

#include "common/equal.hpp"
#include "serf/nock/formula.hpp"

namespace fief {
namespace {

using Kind = Formula::Kind;

// Evaluates formulas that make no call and have no effect. Gives nothing for any other, or for a
// crash: compiled code then starts again, and gives the trace.
class SimpleEvaluator {
 public:
  explicit SimpleEvaluator(Heap& heap) : heap_(heap) {}

  // Moves on to the formula in tail position. False if there is none, or the way is not simple.
  bool advance(Remainder& work) {
    if (budget_-- <= 0) return false;
    const Formula formula(work.formula);
    if (formula.kind != Kind::compose && formula.kind != Kind::push &&
        formula.kind != Kind::choose && formula.kind != Kind::evaluate) {
      return false;
    }
    const auto first = evaluate(work.subject, formula.first);
    if (!first) return false;
    if (formula.kind == Kind::choose) {
      if (!first->is_direct() || first->value() > 1) return false;
      work.formula = first->is_zero() ? formula.second : formula.third;
    } else if (formula.kind == Kind::evaluate) {
      const auto next = evaluate(work.subject, formula.second);
      if (!next) return false;
      work = {*first, *next};
    } else {
      work = {formula.kind == Kind::push ? heap_.cell(*first, work.subject) : *first,
              formula.second};
    }
    return true;
  }

  std::optional<Noun> evaluate(Noun subject, Noun noun) {
    if (budget_-- <= 0) return std::nullopt;
    const Formula formula(noun);
    const auto first = [&] { return evaluate(subject, formula.first); };
    switch (formula.kind) {
      case Kind::slot:
        return slot(subject, formula.axis);
      case Kind::constant:
        return formula.first;
      case Kind::is_cell:
      case Kind::increment: {
        const auto value = first();
        if (!value) return std::nullopt;
        if (formula.kind == Kind::is_cell) return Noun::loobean(value->is_cell());
        return value->is_atom() ? std::optional(heap_.increment(*value)) : std::nullopt;
      }
      case Kind::hint:
        if (!is_trace_tag(formula.tag) || !first()) return std::nullopt;
        return evaluate(subject, formula.second);
      case Kind::cons:
      case Kind::equal:
      case Kind::edit: {
        const auto left = first();
        const auto right = left ? evaluate(subject, formula.second) : std::nullopt;
        if (!right) return std::nullopt;
        if (formula.kind == Kind::edit) return heap_.edit(*right, formula.axis, *left);
        return formula.kind == Kind::cons ? heap_.cell(*left, *right)
                                          : Noun::loobean(equal(*left, *right));
      }
      default: {
        Remainder work{subject, noun};
        return advance(work) ? evaluate(work.subject, work.formula) : std::nullopt;
      }
    }
  }

 private:
  Heap& heap_;
  int budget_ = 1000;  // Also bounds the recursion.
};

}  // namespace

Remainder run_simple_steps(Heap& heap, Noun subject, Noun formula) {
  SimpleEvaluator simple(heap);
  Remainder work{subject, formula};
  while (simple.advance(work)) {
  }
  const Formula last(work.formula);
  const bool is_call = last.kind == Kind::call;
  const auto product = simple.evaluate(work.subject, is_call ? last.first : work.formula);
  if (!product) return work;
  return {*product, is_call ? heap.tuple(9, last.axis, 0, 1) : heap.tuple(0, 1)};
}

}  // namespace fief
