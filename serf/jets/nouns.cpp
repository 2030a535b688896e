// Hashing, ordering and serializing nouns.
#include "common/jam.hpp"
#include "serf/jets/define.hpp"
#include "serf/jets/order.hpp"

namespace fief::jets {
namespace {

void add_order(JetList& jets) {
  jets.add("one/two/mug", Intrinsic::mug, one_argument, "0 1 65536 18446744073709551616 [[1 2] 3]",
           [](Heap&, Any a) { return Noun::direct(mug(a)); });

  jets.add("one/two/muk", three_arguments, "[0 0 0] [1 1 97] [3405691582 3 513] [7 6 4328719365]",
           [](Heap& heap, Atom seed, Count length, Atom key) -> JetResult {
             // Kernels differ on a key that is longer than its length.
             if (byte_count(key) > length.value || length.value > UINT32_MAX) {
               return JetResult::decline();
             }
             const PaddedBytes bytes(heap, key, length.value);
             return Noun::direct(murmur3(static_cast<uint32_t>(low_wide(seed)), bytes.view()));
           })
      .departure = "the key ends in a word of zeros, in hoon 140";

  constexpr std::string_view pairs =
      "[0 0] [1 2] [2 1] [3 4] [9 5] [1 2 3] [[2 3] 1] [[1 2] 1 2] [[1 2] 1 3] [[2 1] 1 3]";
  jets.add("one/two/dor", two_arguments, pairs,
           [](Heap&, Any a, Any b) { return Noun::loobean(dor(a, b)); });
  jets.add("one/two/aor", two_arguments, std::string(pairs) + " ['ab' 'b'] ['b' 'ab'] ['a' 'ab']",
           [](Heap&, Any a, Any b) {
             return Noun::loobean(is_in_order(a, b, [](Noun left, Noun right) {
               return AtomView(left).bytes() < AtomView(right).bytes();
             }));
           });
  jets.add("one/two/gor", Intrinsic::gor, two_arguments, pairs,
           [](Heap&, Any a, Any b) { return Noun::loobean(gor(a, b)); });
  jets.add("one/two/mor", Intrinsic::mor, two_arguments, pairs,
           [](Heap&, Any a, Any b) { return Noun::loobean(mor(a, b)); });
}

void add_serialization(JetList& jets) {
  jets.add("one/two/jam", one_argument,
           "0 1 18446744073709551616 [0 0] [[1 2] 1 2] [1000 1000 3 3]",
           [](Heap& heap, Any a) { return heap.cord(jam(a)); });

  // The Hoon accepts a few encodings that `try_cue` does not.
  jets.add("one/two/cue", one_argument, "2 12 41 4835525 3426417",
           [](Heap& heap, Atom a) -> JetResult {
             const std::optional<Noun> noun = try_cue(heap, AtomView(a).bytes());
             return noun ? JetResult(*noun) : JetResult::decline();
           });

  // As many zeros as the length has bits, a one, the length without its top bit, then the atom.
  jets.add("one/two/mat", one_argument, "0 1 2 255 18446744073709551616", [](Heap& heap, Atom a) {
    const uint64_t length = bit_count(a);
    const uint64_t width = std::bit_width(length);
    if (length == 0) return heap.tuple(1, 1);
    AtomBuilder encoded(heap, 2 * width + length);
    encoded.put(width, Noun::direct(2 * length + 1), width);
    encoded.put(2 * width, a);
    return heap.tuple(2 * width + length, encoded.finish());
  });

  jets.add("one/two/rub", two_arguments, "[0 0] [0 1] [0 6] [1 72] [3 522368]",
           [](Heap& heap, Count from, Atom b) -> JetResult {
             const AtomView view(b);
             const uint64_t width = std::countr_zero(word_at(view.limbs(), from.value));
             if (width == 0) return heap.tuple(1, 0);
             if (width >= 60) return JetResult::decline();
             const uint64_t length =
                 uint64_t{1} << (width - 1) |
                 low_bits(word_at(view.limbs(), from.value + width + 1), width - 1);
             return heap.tuple(2 * width + length, slice(heap, b, from.value + 2 * width, length));
           });
}

// These exist for their crashes, which on Vere leave no frame.
void add_selectors(JetList& jets) {
  jets.add("one/two/need", Intrinsic::need, one_argument, "0 [0 5] [0 1 2]",
           [](Heap&, Any unit) -> JetResult {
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
  add_serialization(jets);
  add_selectors(jets);
}

}  // namespace fief::jets
