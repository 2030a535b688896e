#include "serf/nock/survey.hpp"

#include <algorithm>

// The recursion in this file is bounded by small budgets, not by the depth of the noun.

namespace fief {

using Kind = Formula::Kind;

namespace {

struct CodeCheck {
  bool passes(Noun noun) {
    if (budget == 0) return true;
    --budget;
    const Formula formula(noun);
    if (formula.kind == Kind::crash) return noun.is_cell() && noun.head().is_zero();
    has_work |= formula.kind > Kind::constant && formula.kind != Kind::cons;
    return all_parts(formula, [this](Noun part) { return passes(part); });
  }

  int budget = 24;
  bool has_work = false;
};

}  // namespace

bool looks_like_battery(Noun noun) {
  // A core starts like a battery, but its last tail is no formula.
  Noun last = noun;
  for (int depth = 0; Formula(last).kind == Kind::cons; ++depth) {
    if (depth == 32) return false;
    last = last.tail();
  }
  CodeCheck check;
  return CodeCheck().passes(last) && check.passes(noun) && check.has_work;
}

namespace {

// A noun made by pushing values onto a part of the original subject.
struct Origin {
  uint64_t axis = 0;  // 0 if the noun is something else.
  uint64_t pushes = 0;

  [[nodiscard]] Origin part(Noun at) const {
    if (!at.is_direct()) return {};
    uint64_t rest = at.value();
    uint64_t left = pushes;
    for (; left > 0 && rest > 1; --left) rest = axis_within(3, rest);
    return left > 0 ? Origin{rest == 1 ? axis : 0, left} : Origin{peg(axis, rest), 0};
  }
  [[nodiscard]] bool is_plain() const { return axis != 0 && pushes == 0; }
};

class Survey {
 public:
  explicit Survey(FormulaFacts& facts) : facts_(facts) {}

  Origin walk(Noun noun, Origin subject) {
    if (budget_ == 0) {
      facts_.size = initial_budget;
      return {};
    }
    --budget_;
    const Formula formula(noun);
    switch (formula.kind) {
      case Kind::slot:
        return note(facts_.reads, subject.part(formula.axis));
      case Kind::constant:
        return {};
      case Kind::compose:
        return walk(formula.second, walk(formula.first, subject));
      case Kind::push:
        walk(formula.first, subject);
        return walk(formula.second, {subject.axis, subject.pushes + 1});
      case Kind::call: {
        const Origin core = walk(formula.first, subject);
        facts_.calls_own_core |= core.is_plain() && core.axis == 1;
        facts_.size += 2;
        return {};
      }
      case Kind::edit: {
        const Origin target = walk(formula.second, subject);
        walk(formula.first, subject);
        note(facts_.edits, target.part(formula.axis));
        return target;
      }
      case Kind::hint:
        facts_.has_fast_hint |= formula.tag.is("fast"_tas);
        if (formula.tag.is("memo"_tas)) facts_.size += 8;
        if (!is_trace_tag(formula.tag)) walk(formula.first, subject);
        [[fallthrough]];
      case Kind::static_hint:
        return walk(formula.second, subject);
      default:
        ++facts_.size;
        all_parts(formula, [&](Noun part) {
          walk(part, subject);
          return true;
        });
        return {};
    }
  }

 private:
  static constexpr size_t initial_budget = 2000;

  static Origin note(std::vector<uint64_t>& axes, Origin origin) {
    if (origin.is_plain() && std::find(axes.begin(), axes.end(), origin.axis) == axes.end()) {
      axes.push_back(origin.axis);
    }
    return origin;
  }

  FormulaFacts& facts_;
  size_t budget_ = initial_budget;
};

}  // namespace

FormulaFacts::FormulaFacts(Noun formula) { Survey(*this).walk(formula, {1, 0}); }

bool FormulaFacts::reads_whole(uint64_t axis) const {
  return std::find(reads.begin(), reads.end(), axis) != reads.end();
}

bool FormulaFacts::edits_below(uint64_t axis) const {
  return std::any_of(edits.begin(), edits.end(),
                     [axis](uint64_t edited) { return axis_within(axis, edited) > 1; });
}

}  // namespace fief
