#include "serf/jets/binder.hpp"

#include <new>

#include "common/equal.hpp"
#include "common/noun_text.hpp"
#include "serf/jets/plain_nock.hpp"

namespace fief {
namespace {

// Most probes take far less than the first budget. The second is several times what SHA-512 takes.
constexpr uint64_t step_budgets[] = {50'000, 2'000'000};
// A probe probes the jets that its Nock calls. Real libraries nest a few deep.
constexpr size_t max_depth = 24;

// `core` with `part` at `axis`. An atom that is in the way becomes a cell.
Noun place(Heap& heap, Noun core, uint64_t axis, Noun part) {
  for (; !slot(core, axis); axis /= 2)
    part = axis % 2 == 0 ? heap.cell(part, {}) : heap.cell({}, part);
  return heap.edit(core, Noun::direct(axis), part).value();
}

}  // namespace

const Jet* Binder::bind(const Registration& registration, Noun example) {
  if (registration.claimed == nullptr) return nullptr;
  Verdict& verdict = cores_[registration.index].verdict;
  if (verdict == Verdict::none && depth_ < max_depth) {
    // Until the verdict is in, calls to this arm run its Nock.
    verdict = Verdict::probing;
    ++depth_;
    try {
      verdict = judge(registration, example) ? Verdict::bound : Verdict::refused;
    } catch (const std::bad_alloc&) {
      verdict = Verdict::refused;
    }
    --depth_;
  }
  return verdict == Verdict::bound ? registration.claimed : nullptr;
}

// Does all the cores that await a verdict at once, since their batteries lie within each other.
void Binder::identify_claimants() {
  const std::vector<const Registration*> all = registry_.all();
  std::vector<bool> is_needed(all.size());
  for (size_t i = all.size(); i-- > 0;) {
    if (all[i]->claimed != nullptr && cores_[i].verdict >= Verdict::probing) is_needed[i] = true;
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

bool Binder::judge(const Registration& registration, Noun example) {
  const Jet& jet = *registration.claimed;
  const std::optional<Identity>& identity = cores_[registration.index].identity;
  if (!identity) identify_claimants();
  const Identity claim = identify_claim(identity.value(), jet.label);
  if (options_.use_known_identities && is_known_claim(claim)) return true;
  if (const auto earlier = probed_.find(claim); earlier != probed_.end()) return earlier->second;
  bool passed = false;
  heap_.with_scratch([&] {
    passed =
        passes_probes(jet, example) && (!jet.is_costly || ancestors_pass(registration, example));
  });
  return probed_[claim] = passed;
}

// None may disagree, and most must finish. The rest are forgiven because arithmetic in Hoon counts
// up to one argument or the other, and kernels differ on which.
bool Binder::passes_probes(const Jet& jet, Noun example) {
  if (jet.probes.empty()) return true;
  const Noun probes = parse_noun(heap_, "[" + jet.probes + " 0]");
  for (const uint64_t steps : step_budgets) {
    int64_t margin = 0;
    for (Noun rest = probes; rest.is_cell(); rest = rest.tail()) {
      std::optional<bool> agreed;
      heap_.with_scratch([&] { agreed = agrees(jet, example, rest.head(), steps); });
      if (agreed == false) return false;
      margin += agreed ? 1 : -1;
    }
    if (margin > 0 || jet.is_costly) return true;
  }
  return false;
}

std::optional<bool> Binder::agrees(const Jet& jet, Noun example, Noun probe, uint64_t steps) {
  Noun core = example;
  for (const uint64_t axis : jet.axes) {
    const bool is_last = jet.run != nullptr && axis == jet.axes.back();
    core = place(heap_, core, axis, is_last ? probe : probe.head());
    if (!is_last) probe = probe.tail();
  }
  const JetResult expected = jet.run != nullptr ? run_jet(heap_, jet, core) : probe;
  if (expected.kind == JetResult::Kind::decline) return true;

  const JetFinder find_jet = [this](Noun called) {
    const Registration* registration = registry_.find(called);
    const bool can_run = registration != nullptr && registration->claimed != nullptr &&
                         registration->claimed->run != nullptr;
    return can_run ? bind(*registration, called) : nullptr;
  };
  const PlainResult result = plain_nock(heap_, core, core.head(), steps, find_jet);
  if (result.kind == PlainResult::Kind::out_of_steps) return std::nullopt;
  if (result.kind == PlainResult::Kind::crash) return expected.kind == JetResult::Kind::crash;
  return expected.kind == JetResult::Kind::product && equal(result.product, expected.noun);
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

// [release list([index is-bound])]
Noun Binder::save() const {
  Noun verdicts;
  for (size_t i = 0; i < cores_.size(); ++i) {
    if (cores_[i].verdict == Verdict::none) continue;
    verdicts =
        heap_.cell(heap_.tuple(i, Noun::loobean(cores_[i].verdict == Verdict::bound)), verdicts);
  }
  return heap_.tuple(FIEF_VERSION, verdicts);
}

void Binder::load(Noun saved) {
  if (saved.is_atom() || to_text(saved.head()) != FIEF_VERSION) return;
  for (Noun rest = saved.tail(); rest.is_cell(); rest = rest.tail()) {
    Noun index;
    Noun is_bound;
    if (unpack(rest.head(), index, is_bound) && index.is_direct() &&
        index.value() < cores_.size()) {
      cores_[index.value()].verdict = is_bound.is_zero() ? Verdict::bound : Verdict::refused;
    }
  }
}

}  // namespace fief
