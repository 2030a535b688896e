#include "serf/jets/checker.hpp"

#include <algorithm>
#include <new>

#include "common/mug.hpp"
#include "common/noun_text.hpp"
#include "common/work_stack.hpp"

namespace fief {
namespace {

// An account gains a step each microsecond, up to this.
constexpr uint64_t max_spare_steps = 8'000'000;
// A run that finishes in this many costs its account nothing.
constexpr uint64_t cheap_steps = 10'000;
// Enough for one turn of an arm that recurses.
constexpr uint64_t steps_per_turn = 300;
constexpr uint64_t max_messages_per_jet = 10;

std::string outcome_text(bool is_crash, Noun product) {
  return is_crash ? "crashes" : "gives " + brief_text(product);
}

}  // namespace

std::string difference_text(const Jet& jet, Noun core, JetResult result, const PlainResult& plain) {
  std::string text = "jet check: " + jet.label + " differs on";
  for (const uint64_t axis : jet.axes) text += " " + brief_text(slot(core, axis).value_or(Noun{}));
  text += ": the jet " + outcome_text(result.kind != JetResult::Kind::product, result.noun) +
          ", and the Nock " + outcome_text(plain.kind == PlainResult::Kind::crash, plain.product);
  if (!jet.departure.empty()) text.append(" (expected where ").append(jet.departure) += ")";
  return text;
}

std::string brief_text(Noun noun) {
  constexpr size_t max_size = 160;
  std::string text;
  WorkStack<Noun> tails;
  for (bool is_tail = false; text.size() < max_size;) {
    if (noun.is_cell()) {
      if (!is_tail) text += '[';
      tails.push(noun.tail());
      noun = noun.head();
      is_tail = false;
      continue;
    }
    const size_t bytes = AtomView(noun).bytes().size();
    text += bytes <= 64 ? decimal_text(noun) : "<" + std::to_string(bytes) + " bytes>";
    if (is_tail) text += ']';
    if (tails.empty()) return text;
    text += ' ';
    noun = tails.pop();
    is_tail = true;
  }
  return text + "...";
}

// If the arm is too slow with its own jet off, the jet answers the arm's calls to itself.
PlainResult Checker::run_nock(const Jet& jet, Noun core, Account& account) {
  const Clock::time_point now = Clock::now();
  const uint64_t gained = (now - account.refilled) / std::chrono::microseconds(1);
  account.refilled += std::chrono::microseconds(gained);
  account.spare_steps = std::min(account.spare_steps + gained, max_spare_steps);

  if (account.spare_steps >= 2 * cheap_steps) {
    const PlainResult result =
        plain_nock(heap_, core, core.head(), account.spare_steps / 2, [&](Noun called) {
          const Jet* found = find_jet_(called);
          return found != &jet ? found : nullptr;
        });
    if (result.steps >= cheap_steps) account.spare_steps -= result.steps;
    if (result.kind != PlainResult::Kind::out_of_steps) return result;
  }
  return plain_nock(heap_, core, core.head(), steps_per_turn, find_jet_);
}

Noun Checker::check(const Jet& jet, Noun core, JetResult result) {
  if (result.kind == JetResult::Kind::decline) return {};
  const auto [found, is_new] = accounts_.try_emplace({&jet, mug(core.head())});
  Account& account = found->second;
  if (is_new) account = {.tally = {}, .spare_steps = max_spare_steps, .refilled = Clock::now()};

  std::string message;
  heap_.with_scratch([&] {
    PlainResult plain{PlainResult::Kind::out_of_steps};
    try {
      plain = run_nock(jet, core, account);
    } catch (const std::bad_alloc&) {
      account.spare_steps = 0;
    }
    if (plain.kind == PlainResult::Kind::out_of_steps) {
      ++account.tally.unfinished;
    } else if (agrees(result, plain)) {
      ++account.tally.agreed;
    } else if (++account.tally.differed <= max_messages_per_jet) {
      message = difference_text(jet, core, result, plain);
    }
  });
  constexpr uint64_t warning = 2;
  return message.empty() ? Noun{} : heap_.tuple(warning, message);
}

std::map<std::string, Checker::Tally> Checker::tallies_by_label() const {
  std::map<std::string, Tally> tallies;
  for (const auto& [key, account] : accounts_) {
    Tally& sum = tallies[key.first->label];
    sum.agreed += account.tally.agreed;
    sum.differed += account.tally.differed;
    sum.unfinished += account.tally.unfinished;
  }
  return tallies;
}

}  // namespace fief
