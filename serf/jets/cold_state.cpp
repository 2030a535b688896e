#include "serf/jets/cold_state.hpp"

#include <map>

#include "common/error.hpp"
#include "serf/jets/order.hpp"

namespace fief {
namespace {

constexpr Noun one = Noun::direct(1);

struct KeyOrder {
  bool operator()(Noun a, Noun b) const { return !jets::gor(b, a); }
};
using NounMap = std::map<Noun, Noun, KeyOrder>;

Noun to_treap(Heap& heap, const NounMap& map) {
  std::vector<Noun> pairs;
  for (const auto& [key, value] : map) pairs.push_back(heap.cell(key, value));
  return jets::to_map(heap, pairs);
}

Noun make_location(Heap& heap, const Registration& registration, Noun parent) {
  NounMap hooks;
  for (Noun rest = registration.hooks; rest.is_cell(); rest = rest.tail()) {
    hooks[rest.head().head()] = rest.head().tail();
  }
  Noun pattern;
  if (registration.parent == nullptr) {
    pattern = heap.tuple(0, 0, registration.payload);
  } else if (registration.parent_axis == 3 && parent.head().head().is_zero()) {
    pattern = heap.tuple(0, 1, parent);
  } else {
    pattern = heap.tuple(1, registration.parent_axis, parent);
  }
  return heap.tuple(pattern, registration.name, to_treap(heap, hooks));
}

void require(bool holds) {
  if (!holds) throw Error("the jet registrations are not in the form of Vere's cold state");
}

std::vector<Noun> items_of(Noun list) {
  std::optional<std::vector<Noun>> items = to_items(list);
  require(items.has_value());
  return std::move(items).value();
}

class Reader {
 public:
  explicit Reader(Heap& heap) : heap_(heap) {}

  std::vector<ColdLocation> read(Noun cold_state) {
    for (const Noun entry : items_of(cold_state)) {
      Noun battery;
      Noun hash;
      Noun roots;
      Noun children;
      require(unpack(entry, battery, hash, roots, children));
      read_map(battery, roots);
      for (const Noun group : items_of(children)) {
        require(group.is_cell());
        read_map(battery, group.tail());
      }
    }
    return std::move(locations_);
  }

 private:
  // Sharing lets a small noun be a vast tree.
  static constexpr size_t max_pairs = size_t{1} << 22;

  std::vector<Noun> pairs_of(Noun treap) {
    std::vector<Noun> pairs;
    for (std::vector<Noun> pending = {treap}; !pending.empty();) {
      const Noun node = pending.back();
      pending.pop_back();
      if (node.is_zero()) continue;
      Noun pair;
      Noun left;
      Noun right;
      require(unpack(node, pair, left, right) && pair.is_cell() && ++pair_count_ <= max_pairs);
      pairs.push_back(pair);
      pending.insert(pending.end(), {right, left});
    }
    return pairs;
  }

  void read_map(Noun battery, Noun treap) {
    for (const Noun pair : pairs_of(treap)) {
      const size_t index = index_of(pair.tail());
      locations_[index].batteries.push_back(battery);
    }
  }

  // Gives the location, and first each of its ancestors, a place in `locations_`.
  size_t index_of(Noun location) {
    std::vector<std::pair<Noun, ColdLocation>> unplaced;
    size_t index = 0;
    for (;;) {
      if (const auto known = indexes_.find(location); known != indexes_.end()) {
        index = known->second;
        break;
      }
      const ColdLocation& parsed = unplaced.emplace_back(location, parse(location)).second;
      if (parsed.clue.parent_axis == 0) break;
      location = location.head().tail().tail();
    }
    for (; !unplaced.empty(); unplaced.pop_back()) {
      unplaced.back().second.parent = index;
      index = indexes_[unplaced.back().first] = locations_.size();
      locations_.push_back(std::move(unplaced.back().second));
    }
    return index;
  }

  ColdLocation parse(Noun location) {
    Noun pattern;
    Noun name;
    Noun hooks;
    Noun is_dynamic;
    Noun place;
    Noun above;
    require(unpack(location, pattern, name, hooks) && unpack(pattern, is_dynamic, place, above));
    require(is_dynamic.is(one) || (is_dynamic.is_zero() && (place.is_zero() || place.is(one))));
    const Noun axis = is_dynamic.is_zero() && place.is(one) ? Noun::direct(3) : place;
    std::optional<Clue> clue =
        parse_clue(heap_.tuple(name, heap_.tuple(0, axis), heap_.list(pairs_of(hooks))));
    require(clue.has_value());
    return {std::move(clue).value(), axis.is_zero() ? above : Noun{}, 0, {}};
  }

  Heap& heap_;
  size_t pair_count_ = 0;
  std::map<Noun, size_t, KeyOrder> indexes_;
  std::vector<ColdLocation> locations_;
};

}  // namespace

Noun write_cold_state(Heap& heap, std::span<const Registration* const> registrations) {
  // For each battery and parent axis, the locations by their parents. Roots are at axis 0.
  std::map<Noun, std::map<uint64_t, NounMap>, KeyOrder> batteries;
  std::vector<Noun> locations;
  for (const Registration* registration : registrations) {
    const Registration* parent = registration->parent;
    const Noun key = parent != nullptr ? locations[parent->index] : registration->payload;
    NounMap& peers = batteries[registration->battery][registration->parent_axis];
    // Where two differ only in their ancestors' batteries, Vere can hold just the first.
    locations.push_back(peers.emplace(key, make_location(heap, *registration, key)).first->second);
  }

  jets::ListBuilder entries(heap);
  for (auto& [battery, by_axis] : batteries) {
    jets::ListBuilder children(heap);
    for (const auto& [axis, peers] : by_axis) {
      if (axis != 0) children.add(heap.tuple(axis, to_treap(heap, peers)));
    }
    entries.add(heap.tuple(battery, 0, to_treap(heap, by_axis[0]), children.finish()));
  }
  return entries.finish();
}

std::vector<ColdLocation> read_cold_state(Heap& heap, Noun cold_state) {
  return Reader(heap).read(cold_state);
}

}  // namespace fief
