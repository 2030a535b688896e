#include "serf/kernel.hpp"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "common/pill.hpp"

namespace fief {
namespace {

constexpr uint64_t wish_arm = 10;
constexpr uint64_t peek_arm = 22;
constexpr uint64_t poke_arm = 23;

// On [core sample]: pulls a gate and calls it, with one entry into the machine.
Noun call_formula(Heap& heap, uint64_t arm) {
  return heap.tuple(9, 2, 10, heap.tuple(6, 0, 3), 9, arm, 0, 2);
}

Noun leaf(Heap& heap, std::string_view text) {
  Noun tape;
  for (size_t i = text.size(); i-- > 0;) tape = heap.tuple(static_cast<uint8_t>(text[i]), tape);
  return heap.cell("leaf"_tas, tape);
}

NockResult misshapen(Heap& heap, std::string_view problem) {
  return {"exit"_tas, heap.tuple(heap.tuple("mean", problem), 0)};
}

bool is_poke_product(Noun product) {
  if (product.is_atom() || product.tail().is_atom()) return false;
  Noun effects = product.head();
  while (effects.is_cell()) effects = effects.tail();
  return effects.is_zero();
}

// `/path:<[line column].[line column]>`, or nothing if this is not a spot.
std::optional<std::string> spot_text(Noun spot) {
  if (spot.is_atom()) return std::nullopt;
  std::string path;
  for (const Noun knot : to_items(spot.head()).value_or(std::vector<Noun>{})) {
    path += "/" + to_text(knot).value_or("?");
  }
  uint64_t numbers[4];
  for (uint64_t i = 0; i < 4; ++i) {
    const std::optional<Noun> number = slot(spot.tail(), 4 + i);
    if (!number || !number->is_direct()) return std::nullopt;
    numbers[i] = number->value();
  }
  return fmt::format("{}:<[{} {}].[{} {}]>", path, numbers[0], numbers[1], numbers[2], numbers[3]);
}

}  // namespace

Kernel::Kernel(Engine& engine)
    : heap_(engine.heap),
      machine_(engine.machine),
      core_(heap_),
      mook_(heap_),
      wish_(heap_, call_formula(heap_, wish_arm)),
      peek_(heap_, call_formula(heap_, peek_arm)),
      poke_(heap_, call_formula(heap_, poke_arm)) {}

NockResult Kernel::boot(Noun events) {
  if (const auto first = events.is_cell() ? split_cache_hint(events.head()) : std::nullopt) {
    machine_.load_memos(first->cache);
    events = heap_.cell(first->event, events.tail());
  }
  NockResult result = machine_.nock(events, lifecycle_formula(heap_));
  if (!result.ok()) return result;
  result.noun = slot(result.noun, 7).value_or(Noun{});
  return result.noun.is_cell() ? result : misshapen(heap_, "the boot events made no kernel");
}

NockResult Kernel::poke(Noun job) {
  const NockResult result = call(poke_, job);
  if (!result.ok() || is_poke_product(result.noun)) return result;
  return misshapen(heap_, "+poke did not give a list of effects and a core");
}

NockResult Kernel::peek(Noun request) { return call(peek_, request); }

NockResult Kernel::wish(std::string_view hoon) { return call(wish_, heap_.cord(hoon)); }

Noun Kernel::kelvins() {
  Root list(heap_);
  for (size_t i = exists() ? Kelvins::names.size() : 0; i-- > 0;) {
    const std::string_view name = Kelvins::names[i];
    const NockResult number = wish(name == "hoon" ? "hoon-version" : name);
    if (number.ok() && number.noun.is_direct())
      list = heap_.cell(heap_.tuple(name, number.noun), *list);
  }
  machine_.rollback();
  return *list;
}

NockResult Kernel::call(const Root& formula, Noun sample) {
  return machine_.nock(heap_.cell(*core_, sample), *formula);
}

Noun Kernel::goof(NockResult failure) {
  if (failure.mote.is("evil"_tas) || failure.noun.is_atom()) failure.noun = {};
  const Root trace(heap_, failure.noun);
  // The failed event's registrations may help to run the traps in its trace.
  const std::optional<Noun> tang = trace->is_cell() && exists() ? mook(trace) : std::nullopt;
  const Root goof(heap_, heap_.cell(failure.mote, tang ? *tang : plain_tang(heap_, *trace)));
  machine_.rollback();
  return *goof;
}

std::optional<Noun> Kernel::mook(const Root& trace) {
  if (mook_->is_atom()) {
    const NockResult gate = wish("mook");
    if (!gate.ok()) return std::nullopt;
    mook_ = gate.noun;
  }
  const NockResult toon = machine_.slam(*mook_, heap_.tuple(2, *trace));
  if (!toon.ok() || toon.noun.is_atom() || !to_items(toon.noun.tail())) return std::nullopt;
  return toon.noun.tail();
}

Noun lifecycle_formula(Heap& heap) { return heap.tuple(2, heap.tuple(0, 3), 0, 2); }

Noun plain_tang(Heap& heap, Noun trace) {
  std::vector<Noun> tanks;
  for (; trace.is_cell(); trace = trace.tail()) {
    Noun tag;
    Noun clue;
    if (!unpack(trace.head(), tag, clue)) continue;
    const std::optional<std::string> text = tag.is("spot"_tas) ? spot_text(clue) : to_text(clue);
    if (text) tanks.push_back(leaf(heap, *text));
  }
  return heap.list(tanks);
}

}  // namespace fief
