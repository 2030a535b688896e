#include "serf/nock/walker.hpp"

#include "common/equal.hpp"
#include "serf/nock/runtime.hpp"

namespace fief {

using Kind = Formula::Kind;

Walker::Walker(Runtime& runtime, Failure& failure)
    : runtime_(runtime), heap_(runtime.heap()), failure_(failure) {}

Noun Walker::walk(Noun subject, Noun formula) {
  const Rest rest = reduce(subject, formula);
  if (rest.subject.is(failed)) return failed;
  return heap_.cell(rest.subject,
                    rest.formula.is(missing) ? to_compile(heap_.tuple(0, 1)) : rest.formula);
}

Noun Walker::to_compile(Noun formula) { return runtime_.linker().shapes().formula(formula)->noun; }

Noun Walker::product(Noun subject, Noun formula) {
  --depth_left_;
  const Rest rest = reduce(subject, formula);
  ++depth_left_;
  return rest.formula.is(missing) ? rest.subject : runtime_.nock(rest.subject, rest.formula);
}

// A formula is read again after each of its parts has run, as that may have moved it.
Walker::Rest Walker::reduce(Noun first_subject, Noun first_formula) {
  Root subject(heap_, first_subject);
  Root formula(heap_, first_formula);
  for (;;) {
    const Formula step(*formula);
    if (step.kind == Kind::crash) return {failure_.crash(), missing};
    if (step.kind == Kind::slot) return {failure_.or_crash(slot(*subject, step.axis)), missing};
    if (step.kind == Kind::constant) return {step.first, missing};
    if (--steps_left_ < 0 || depth_left_ < 0 || step.kind == Kind::static_hint ||
        step.kind == Kind::scry || (step.kind == Kind::hint && !is_trace_tag(step.tag))) {
      return {*subject, to_compile(*formula)};
    }

    const Noun first = product(*subject, step.kind == Kind::edit ? step.second : step.first);
    if (first.is(failed)) return {failed, missing};
    const Formula moved(*formula);
    if (step.kind == Kind::choose) {
      if (!first.is_direct() || first.value() > 1) return {failure_.crash(), missing};
      formula = first.is_zero() ? moved.second : moved.third;
    } else if (step.kind == Kind::compose || step.kind == Kind::push) {
      subject = step.kind == Kind::push ? heap_.cell(first, *subject) : first;
      formula = moved.second;
    } else {
      return finish(subject, formula, first);
    }
  }
}

Walker::Rest Walker::finish(const Root& subject, const Root& formula, Noun first) {
  const Formula step(*formula);
  switch (step.kind) {
    case Kind::is_cell:
      return {Noun::loobean(first.is_cell()), missing};
    case Kind::increment:
      return {first.is_atom() ? heap_.increment(first) : failure_.crash(), missing};
    case Kind::call:
      return {first, to_compile(heap_.tuple(9, step.axis, 0, 1))};
    default:
      break;
  }

  const Root kept(heap_, first);
  const Noun second = product(*subject, step.kind == Kind::edit ? step.first : step.second);
  if (second.is(failed)) {
    if (step.kind == Kind::hint) failure_.add_frame(step.tag, *kept);
    return {failed, missing};
  }
  switch (step.kind) {
    case Kind::evaluate:
      return {*kept, second};
    case Kind::equal:
      return {Noun::loobean(equal(*kept, second)), missing};
    case Kind::edit:
      return {failure_.or_crash(heap_.edit(*kept, Formula(*formula).axis, second)), missing};
    case Kind::hint:
      return {second, missing};
    default:
      return {heap_.cell(*kept, second), missing};
  }
}

}  // namespace fief
