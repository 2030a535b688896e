// The longest common subsequence of two lists, from which Clay makes its diffs.
#include <unordered_map>
#include <vector>

#include "common/equal.hpp"
#include "common/mug.hpp"
#include "serf/jets/define.hpp"

namespace fief::jets {
namespace {

// Of the common subsequences of one length, the one that ends earliest in the second list.
struct Candidate {
  size_t end;
  Noun reversed;
};

// Hunt and Szymanski's method, which breaks ties as the Hoon does.
JetResult common_subsequence(Heap& heap, Noun first, Noun second) {
  const auto hash = [](Noun item) { return size_t{mug(item)}; };
  const auto same = [](Noun a, Noun b) { return equal(a, b); };
  std::unordered_map<Noun, std::vector<size_t>, decltype(hash), decltype(same)> places;
  for (size_t place = 0; second.is_cell(); second = second.tail()) {
    places[second.head()].push_back(place++);
  }
  if (!second.is_zero() || places.empty()) return JetResult::decline();

  std::vector<Candidate> best;  // By length.
  for (; first.is_cell(); first = first.tail()) {
    const auto found = places.find(first.head());
    if (found == places.end()) continue;
    const std::vector<size_t>& ends = found->second;
    heap.checkpoint();
    // From the last place down, so that no candidate is extended twice by this item.
    for (auto unseen = ends.end(); unseen != ends.begin();) {
      const auto slot = std::ranges::lower_bound(best, unseen[-1], {}, &Candidate::end);
      const bool has_prefix = slot != best.begin();
      unseen = has_prefix ? std::upper_bound(ends.begin(), unseen, slot[-1].end) : ends.begin();
      if (slot != best.end() && slot->end == *unseen) continue;
      const Candidate longer{*unseen,
                             heap.cell(found->first, has_prefix ? slot[-1].reversed : Noun{})};
      (slot != best.end() ? *slot : best.emplace_back()) = longer;
    }
  }
  if (!first.is_zero()) return JetResult::decline();

  Noun items;
  for (Noun rest = best.empty() ? Noun{} : best.back().reversed; rest.is_cell();
       rest = rest.tail()) {
    items = heap.cell(rest.head(), items);
  }
  return items;
}

}  // namespace

void add_diff(JetList& jets) {
  jets.add(
      "one/two/tri/qua/pen/hex/loss", two_arguments,
      R"([0 "a"] ["ab" "ba"] ["abcabba" "cbabac"] ["aabab" "babaa"])",
      [](Heap& heap, Any first, Any second) { return common_subsequence(heap, first, second); });
}

}  // namespace fief::jets
