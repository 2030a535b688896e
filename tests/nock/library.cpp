#include "tests/nock/library.hpp"

#include <doctest/doctest.h>

#include "common/noun_text.hpp"

namespace fief::test {
namespace {

Noun fast_hint(Heap& heap, Noun name, Noun parent, Noun body) {
  return heap.tuple(11, heap.tuple("fast", 1, name, parent, 0), body);
}

Noun probe_table(Heap& heap, const Jet& jet) {
  Noun battery = heap.tuple(1, 1);
  const Noun probes = parse_noun(heap, "[" + std::string(jet.probes) + " 0]");
  for (Noun rest = probes; rest.is_cell(); rest = rest.tail()) {
    std::vector<Noun> arguments;
    Noun left = rest.head();
    Noun matches = heap.tuple(1, 0);
    for (const uint64_t axis : jet.axes) {
      const bool is_last = jet.run != nullptr && axis == jet.axes.back();
      arguments.push_back(is_last ? left : left.head());
      if (!is_last) left = left.tail();
      matches =
          heap.tuple(6, heap.tuple(5, heap.tuple(0, axis), 1, arguments.back()), matches, 1, 1);
    }
    const JetResult result = jet.run != nullptr ? jet.run(heap, arguments.data()) : left;
    const bool crashes = result.kind == JetResult::Kind::crash;
    battery =
        heap.tuple(6, matches, crashes ? heap.tuple(0, 0) : heap.tuple(1, result.noun), battery);
  }
  return battery;
}

}  // namespace

StandInLibrary::StandInLibrary(Heap& heap, Machine& machine) : heap_(heap), core_(heap) {
  Noun formula =
      fast_hint(heap, heap.tuple("k", 140), heap.tuple(1, 0), heap.tuple(1, heap.tuple(0, 3), 140));
  std::string prefix;
  uint64_t layer_axis = 15;
  for (const char* layer : {"one", "two", "tri", "qua"}) {
    prefix += std::string(layer) + "/";
    std::vector<Noun> arms;
    uint64_t arms_axis = 2;
    for (const Jet& jet : all_jets()) {
      const bool is_wanted = jet.intrinsic != Intrinsic::none || jet.kind == JetKind::mink;
      if (!is_wanted || jet.label.substr(0, jet.label.rfind('/') + 1) != prefix) continue;
      const Noun sample = heap.tuple(heap.tuple(0, 0), heap.tuple(0, 0), 0);
      const Noun gate =
          heap.tuple(8, heap.tuple(1, sample), heap.tuple(1, probe_table(heap, jet)), 0, 1);
      arms.push_back(
          fast_hint(heap, heap.cord(jet.label.substr(prefix.size())), heap.tuple(0, 7), gate));
      jets_.push_back(&jet);
      arms_[&jet] = {layer_axis, peg(arms_axis, 2)};
      arms_axis = peg(arms_axis, 3);
    }
    Noun battery = heap.tuple(4, 1, layer);
    for (size_t i = arms.size(); i-- > 0;) battery = heap.cell(arms[i], battery);
    formula = heap.tuple(7, formula,
                         fast_hint(heap, heap.cord(layer), heap.tuple(0, 3),
                                   heap.tuple(heap.tuple(1, battery), 0, 1)));
    layer_axis /= 2;
  }
  const NockResult built = machine.nock(Noun(), formula);
  REQUIRE(built.ok());
  core_ = built.noun;
  machine.commit();
}

Noun StandInLibrary::gate_formula(const Jet& jet, uint64_t axis) const {
  const Arm arm = arms_.at(&jet);
  return heap_.tuple(9, arm.axis, 0, peg(axis, arm.layer_axis));
}

}  // namespace fief::test
