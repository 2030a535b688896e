#include "common/noun.hpp"

namespace fief {

std::optional<Noun> slot(Noun noun, uint64_t axis) {
  if (axis == 0) return std::nullopt;
  for (int bit = 62 - std::countl_zero(axis); bit >= 0; --bit) {
    if (noun.is_atom()) return std::nullopt;
    noun = ((axis >> bit) & 1) != 0 ? noun.tail() : noun.head();
  }
  return noun;
}

std::optional<Noun> slot(Noun noun, Noun axis) {
  if (axis.is_direct()) return slot(noun, axis.value());
  if (axis.is_cell()) return std::nullopt;
  for (const bool to_tail : axis_steps(axis)) {
    if (noun.is_atom()) return std::nullopt;
    noun = to_tail ? noun.tail() : noun.head();
  }
  return noun;
}

std::vector<bool> axis_steps(Noun axis) {
  const AtomView view(axis);
  std::vector<bool> steps;
  for (uint64_t bit = view.bit_count() - 1; bit-- > 0;) {
    steps.push_back(((view.data()[bit / 64] >> (bit % 64)) & 1) != 0);
  }
  return steps;
}

std::optional<uint64_t> to_u64(Noun noun) {
  if (noun.is_direct()) return noun.value();
  if (noun.is_big() && noun.big()->size == 1) return noun.big()->limbs()[0];
  return std::nullopt;
}

std::optional<std::string> to_text(Noun cord) {
  if (cord.is_cell()) return std::nullopt;
  return std::string(AtomView(cord).bytes());
}

std::optional<std::vector<Noun>> to_items(Noun list) {
  std::vector<Noun> items;
  for (; list.is_cell(); list = list.tail()) items.push_back(list.head());
  if (!list.is_zero()) return std::nullopt;
  return items;
}

}  // namespace fief
