#include "serf/jets/clue.hpp"

namespace fief {
namespace {

bool is_small(Noun noun) { return noun.is_direct() && noun.value() <= Clue::max_number; }

// A cord, or [cord number]. Vere ends the first at a zero byte, and the second after 31 bytes.
std::optional<std::string> parse_name(Noun name) {
  std::optional<std::string> text = to_text(name.is_cell() ? name.head() : name);
  if (!text) return std::nullopt;
  text->resize(std::min(text->size(), text->find('\0')));
  if (name.is_atom()) return text;
  if (!is_small(name.tail())) return std::nullopt;
  return (*text + std::to_string(name.tail().value())).substr(0, 31);
}

std::optional<uint64_t> parse_parent(Noun formula) {
  Noun opcode;
  Noun operand;
  while (unpack(formula, opcode, operand)) {
    if (opcode.is(Noun::direct(1)) && operand.is_zero()) return 0;
    if (opcode.is_zero() && is_small(operand)) return operand.value();
    if (!opcode.is(Noun::direct(11)) || operand.is_atom()) break;
    formula = operand.tail();
  }
  return std::nullopt;
}

}  // namespace

std::optional<Clue> parse_clue(Noun clue) {
  Noun name;
  Noun parent;
  Noun hooks;
  if (!unpack(clue, name, parent, hooks)) return std::nullopt;
  for (Noun rest = hooks; rest.is_cell(); rest = rest.tail()) {
    if (rest.head().is_atom() || rest.head().head().is_cell()) return std::nullopt;
  }
  std::optional<std::string> text = parse_name(name);
  const std::optional<uint64_t> axis = parse_parent(parent);
  if (!text || !axis) return std::nullopt;
  return Clue{std::move(*text), *axis, hooks};
}

}  // namespace fief
