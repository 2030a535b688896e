// Hashing, ordering and serializing nouns.
#include <string>

#include "serf/jets/define.hpp"
#include "serf/jets/order.hpp"

namespace fief::jets {
namespace {

void add_order(JetList& jets) {
  jets.add("one/two/mug", Intrinsic::mug, one_argument, "0 1 65536 18446744073709551616 [[1 2] 3]",
           [](Heap&, Any a) { return Noun::direct(mug(a)); });

  jets.add("one/two/muk", three_arguments, "[0 0 0] [1 1 97] [3405691582 3 513] [7 6 4328719365]",
           [](Heap&, Atom seed, Count length, Atom key) -> JetResult {
             const AtomView view(key);
             // Kernels differ on a key that is longer than its length.
             if (view.bytes().size() > length.value || length.value > UINT32_MAX) {
               return JetResult::decline();
             }
             std::string padded(view.bytes());
             padded.resize(length.value);
             return Noun::direct(murmur3(static_cast<uint32_t>(low_wide(seed)), padded));
           });

  constexpr std::string_view pairs =
      "[0 0] [1 2] [2 1] [3 4] [9 5] [1 2 3] [[2 3] 1] [[1 2] 1 2] [[1 2] 1 3] [[2 1] 1 3]";
  jets.add("one/two/dor", two_arguments, pairs,
           [](Heap&, Any a, Any b) { return Noun::loobean(dor(a, b)); });
  jets.add("one/two/gor", Intrinsic::gor, two_arguments, pairs,
           [](Heap&, Any a, Any b) { return Noun::loobean(gor(a, b)); });
  jets.add("one/two/mor", Intrinsic::mor, two_arguments, pairs,
           [](Heap&, Any a, Any b) { return Noun::loobean(mor(a, b)); });
}

// These exist for their crashes, which on Vere leave no frame.
void add_selectors(JetList& jets) {
  jets.add("one/two/need", one_argument, "0 [0 5] [0 1 2]", [](Heap&, Any unit) -> JetResult {
    return unit.is_cell() ? unit.tail() : JetResult::crash();
  });

  jets.add("one/two/snag", two_arguments, "[0 0] [0 7 0] [1 7 0] [2 7 8 [9 9] 10 0]",
           [](Heap&, Count index, Any list) -> JetResult {
             Noun rest = list;
             for (uint64_t i = 0; i < index.value && rest.is_cell(); ++i) rest = rest.tail();
             return rest.is_cell() ? rest.head() : JetResult::crash();
           });
}

}  // namespace

void add_nouns(JetList& jets) {
  add_order(jets);
  add_selectors(jets);
}

}  // namespace fief::jets
