#include "serf/jets/binder.hpp"

#include <new>

#include "serf/jets/plain_nock.hpp"

namespace fief {
namespace {

// Most probes take far less than the first budget. The second is several times what SHA-512 takes.
constexpr uint64_t step_budgets[] = {50'000, 2'000'000};
// A probe probes the jets that its Nock calls. Real libraries nest a few deep.
constexpr size_t max_depth = 24;
// Saved verdicts are good for one release, and one meaning of their numbers.
constexpr std::string_view verdict_format = FIEF_VERSION " 2";

using Kind = Verdict::Kind;

}  // namespace

const Jet* Binder::bind(const Registration& registration, Noun example) {
  if (registration.claimed == nullptr) return nullptr;
  Verdict& verdict = cores_[registration.index].verdict;
  if (verdict.kind == Kind::none && depth_ < max_depth) {
    // Until the verdict is in, calls to this arm run its Nock.
    verdict = {Kind::probing};
    ++depth_;
    try {
      verdict = judge(registration, example);
    } catch (const std::bad_alloc&) {
      verdict = {Kind::no_room};
    } catch (...) {
      // An interrupt settles nothing.
      verdict = {};
      --depth_;
      throw;
    }
    --depth_;
  }
  return verdict.is_bound() ? registration.claimed : nullptr;
}

// The first two layers have no variables. Later code may need a curve's constants or an import.
bool Binder::awaits_core(const Registration& registration) {
  const Jet* jet = registration.claimed;
  return jet != nullptr && jet->run != nullptr && jet->label.starts_with("one/two/tri/") &&
         !verdict(registration).is_settled() && !is_known(registration);
}

const Jet* Binder::function_for(Noun core) {
  const Registration* registration = registry_.find(core);
  const bool can_run = registration != nullptr && registration->claimed != nullptr &&
                       registration->claimed->run != nullptr;
  return can_run ? bind(*registration, core) : nullptr;
}

bool Binder::is_known(const Registration& registration) {
  return options_.use_known_identities && is_known_claim(claim_of(registration));
}

// Does all the cores that await a verdict at once, since their batteries lie within each other.
void Binder::identify_claimants() {
  const std::vector<const Registration*> all = registry_.all();
  std::vector<bool> is_needed(all.size());
  for (size_t i = all.size(); i-- > 0;) {
    if (all[i]->claimed != nullptr && !cores_[i].verdict.is_settled()) is_needed[i] = true;
    if (is_needed[i] && all[i]->parent != nullptr) is_needed[all[i]->parent->index] = true;
  }
  Identifier identifier;
  for (const Registration* core : all) {
    std::optional<Identity>& identity = cores_[core->index].identity;
    if (identity || !is_needed[core->index]) continue;
    identity = identifier.identify(
        *core, core->parent != nullptr ? cores_[core->parent->index].identity.value() : Identity{});
  }
}

// Requires that it has no verdict yet.
Identity Binder::claim_of(const Registration& registration) {
  const std::optional<Identity>& identity = cores_[registration.index].identity;
  if (!identity) identify_claimants();
  return identify_claim(identity.value(), registration.claimed->label);
}

Verdict Binder::judge(const Registration& registration, Noun example) {
  if (is_known(registration)) return {Kind::known};
  const Identity claim = claim_of(registration);
  if (const auto earlier = probed_.find(claim); earlier != probed_.end()) return earlier->second;
  const Jet& jet = *registration.claimed;
  Verdict verdict;
  heap_.with_scratch([&] {
    verdict = probe(jet, example);
    if (jet.is_costly && verdict.kind != Kind::disagrees) {
      verdict = {ancestors_pass(registration, example) ? Kind::vouched : Kind::unvouched};
    }
  });
  return probed_[claim] = verdict;
}

// None may disagree, and most must finish. The rest are forgiven because arithmetic in Hoon counts
// up to one argument or the other, and kernels differ on which.
Verdict Binder::probe(const Jet& jet, Noun example) {
  const std::vector<Noun> probes = probes_of(heap_, jet);
  for (const uint64_t steps : step_budgets) {
    int64_t margin = 0;
    for (size_t i = 0; i < probes.size(); ++i) {
      std::optional<bool> passed;
      heap_.with_scratch([&] { passed = passes(jet, example, probes[i], steps); });
      if (passed == false) return {Kind::disagrees, static_cast<uint8_t>(i)};
      margin += passed ? 1 : -1;
    }
    if (margin > 0) return {Kind::probed};
    if (jet.is_costly) break;
  }
  return {Kind::unfinished};
}

std::optional<bool> Binder::passes(const Jet& jet, Noun example, Noun probe, uint64_t steps) {
  const Noun core = with_probe(heap_, jet, example, probe);
  const PlainResult result = plain_nock(heap_, core, core.head(), steps,
                                        [this](Noun called) { return function_for(called); });
  if (result.kind == PlainResult::Kind::out_of_steps) return std::nullopt;
  if (jet.run != nullptr) return agrees(run_jet(heap_, jet, core), result);
  for (size_t i = 0; i < jet.axes.size(); ++i) probe = probe.tail();
  return agrees(probe, result);
}

// Polls the jetted gates that the ancestors hold. A majority is enough, so that a kernel that
// changes a few of them keeps its compiler's caches.
bool Binder::ancestors_pass(const Registration& registration, Noun example) {
  std::map<const Registration*, Noun> ancestors;
  for (const Registration* at = &registration; at->parent != nullptr; at = at->parent) {
    example = slot(example, at->parent_axis).value_or(Noun{});
    ancestors[at->parent] = example;
  }
  int64_t margin = 0;
  for (const Registration* gate : registry_.all()) {
    const auto ancestor = ancestors.find(gate->parent);
    if (ancestor == ancestors.end() || gate->parent_axis != 7 || gate->claimed == nullptr ||
        gate->claimed->is_costly) {
      continue;
    }
    margin += bind(*gate, heap_.tuple(gate->battery, 0, ancestor->second)) != nullptr ? 1 : -1;
  }
  return margin > 0;
}

// [format list([index kind probe])]
Noun Binder::save() const {
  Noun verdicts;
  for (size_t i = 0; i < cores_.size(); ++i) {
    const auto [kind, probe] = cores_[i].verdict;
    if (kind >= Kind::no_room) continue;
    verdicts = heap_.cell(heap_.tuple(i, static_cast<uint8_t>(kind), probe), verdicts);
  }
  return heap_.tuple(verdict_format, verdicts);
}

void Binder::load(Noun saved) {
  if (saved.is_atom() || to_text(saved.head()) != verdict_format) return;
  for (Noun rest = saved.tail(); rest.is_cell(); rest = rest.tail()) {
    Noun index;
    Noun kind;
    Noun probe;
    if (!unpack(rest.head(), index, kind, probe) || !index.is_direct() ||
        index.value() >= cores_.size()) {
      continue;
    }
    cores_[index.value()].verdict = {static_cast<Kind>(kind.value()),
                                     static_cast<uint8_t>(probe.value())};
  }
}

}  // namespace fief
