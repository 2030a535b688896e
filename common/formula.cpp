#include "common/formula.hpp"

namespace fief {

using Kind = Formula::Kind;

Formula::Formula(Noun noun) {
  if (noun.is_atom()) return;
  if (noun.head().is_cell()) {
    unpack(noun, first, second);
    kind = Kind::cons;
    return;
  }
  if (!noun.head().is_direct() || noun.head().value() > static_cast<uint64_t>(Kind::scry)) return;
  auto found = static_cast<Kind>(noun.head().value());
  const Noun rest = noun.tail();
  bool is_whole = true;
  switch (found) {
    case Kind::slot:
      axis = rest;
      is_whole = axis.is_atom() && !axis.is_zero();
      break;
    case Kind::constant:
    case Kind::is_cell:
    case Kind::increment:
      first = rest;
      break;
    case Kind::choose:
      is_whole = unpack(rest, first, second, third);
      break;
    case Kind::call:
      is_whole = unpack(rest, axis, first) && axis.is_atom();
      break;
    case Kind::edit:
      is_whole = unpack(rest, first, second) && unpack(first, axis, first) && axis.is_atom() &&
                 !axis.is_zero();
      break;
    case Kind::hint:
      is_whole = unpack(rest, tag, second);
      if (!unpack(tag, tag, first)) found = Kind::static_hint;
      break;
    default:
      is_whole = unpack(rest, first, second);
  }
  if (is_whole) kind = found;
}

bool is_trace_tag(Noun tag) {
  return tag.is("spot"_tas) || tag.is("mean"_tas) || tag.is("hunk"_tas) || tag.is("lose"_tas);
}

std::optional<Noun> constant_product(Noun formula) {
  for (Formula part(formula);; part = Formula(part.second)) {
    if (part.kind == Kind::constant) return part.first;
    if (part.kind != Kind::hint || !is_trace_tag(part.tag) ||
        Formula(part.first).kind != Kind::constant) {
      return std::nullopt;
    }
  }
}

}  // namespace fief
