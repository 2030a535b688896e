#include "tests/nock/generator.hpp"

#include "common/mug.hpp"
#include "tests/nock/reference.hpp"

namespace fief::test {

Generator::Generator(Heap& heap, Registry& registry, const StandInLibrary& library, uint64_t seed)
    : heap_(heap), registry_(registry), library_(library), random_(seed) {}

Noun Generator::atom() {
  constexpr uint64_t edges[] = {
      63, 1U << 31, uint64_t{1} << 32, Noun::max_direct / 2, Noun::max_direct, 0};
  if (below(3) != 0) return Noun::direct(below(6));
  if (below(4) == 0) return heap_.atom(random_() >> below(64));
  const uint64_t limbs[] = {edges[below(std::size(edges))] + below(3) - 1, below(12) == 0 ? 1U : 0};
  return heap_.atom(limbs);
}

Noun Generator::data(int depth) {
  if (depth == 0 || below(2) == 0) return atom();
  const Noun head = data(depth - 1);
  return heap_.cell(head, data(depth - 1));
}

Noun Generator::subject() {
  Noun subject = library_.core();
  for (size_t count = 2 + below(10); count > 0; --count) {
    const Noun variable = below(4) == 0 ? product(subject, gate(subject, 2)).value() : data(3);
    subject = heap_.cell(variable, subject);
  }
  return subject;
}

// A head in the subject's chain, or a part of one; now and then, a tail.
uint64_t Generator::variable_axis(Noun subject) {
  uint64_t axis = 1;
  const auto step = [&](bool to_tail) {
    if (subject.is_atom() || axis >> 50 != 0) return;
    subject = to_tail ? subject.tail() : subject.head();
    axis = 2 * axis + uint64_t{to_tail};
  };
  for (size_t count = below(10); count > 0; --count) {
    if (subject.is_cell() && !subject.tail().is(library_.core())) step(true);
  }
  if (below(12) != 0) step(false);
  if (subject.is_cell() && gate_batteries_.contains(mug(subject.head()))) return axis;
  for (size_t count = below(3); count > 0; --count) step(below(2) == 0);
  return axis;
}

Noun Generator::mutate(Noun subject) {
  uint64_t axis = variable_axis(subject);
  const uint64_t donor = variable_axis(subject);
  // On into the library: its layers' batteries, and the root.
  if (below(4) == 0) {
    for (axis = 1; slot(subject, axis)->is_cell() && below(12) != 0;) axis = peg(axis, 3);
    if (slot(subject, axis)->is_cell() && below(2) == 0) axis = peg(axis, 2);
  }
  const Noun old = slot(subject, axis).value();
  const Noun choices[] = {atom(), atom(), data(2), slot(subject, donor).value(),
                          old.is_cell() ? heap_.cell(old.head(), old.tail()) : atom()};
  return heap_.edit(subject, Noun::direct(axis), choices[below(std::size(choices))]).value();
}

std::optional<Noun> Generator::product(Noun subject, Noun formula) {
  const std::optional<Noun> tone = reference_tone(heap_, registry_, subject, formula, 2000);
  return tone && tone->head().is_zero() ? std::optional(tone->tail()) : std::nullopt;
}

Noun Generator::formula(Noun subject, int depth) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Noun made = any_formula(subject, depth);
    if (below(60) == 0 || product(subject, made))
      return below(4) == 0 ? hinted(subject, made) : made;
  }
  return heap_.tuple(0, 1);
}

Noun Generator::atom_formula(Noun subject, int depth) {
  for (int attempt = 0; attempt < 4; ++attempt) {
    const Noun made = formula(subject, attempt == 0 ? depth : 0);
    if (below(30) == 0 || product(subject, made).value_or(subject).is_atom()) return made;
  }
  return heap_.tuple(1, atom());
}

Noun Generator::any_formula(Noun subject, int depth) {
  if (depth <= 0) {
    return below(4) == 0 ? heap_.tuple(1, data(2)) : heap_.tuple(0, variable_axis(subject));
  }
  const auto part = [&] { return formula(subject, depth - 1); };
  const auto then = [&](uint64_t op, Noun first) {
    const Noun value = product(subject, first).value_or(Noun());
    return heap_.tuple(op, first, formula(op == 8 ? heap_.cell(value, subject) : value, depth - 1));
  };
  const auto edit = [&] {
    const uint64_t axis = variable_axis(subject);
    return heap_.tuple(10, heap_.tuple(axis, part()), 0, 1);
  };
  switch (below(16)) {
    case 0:
    case 1: {
      const Noun head = part();
      return heap_.cell(head, part());
    }
    case 2:
      return heap_.tuple(4, atom_formula(subject, depth - 1));
    case 3:
      return test(subject, depth);
    case 4:
    case 5: {
      const Noun condition = test(subject, depth - 1);
      const Noun yes = part();
      return heap_.tuple(6, condition, yes,
                         below(4) == 0 ? hinted(subject, heap_.tuple(0, 0)) : part());
    }
    case 6:
      return then(7, below(3) == 0 ? part() : edit());
    case 7:
      return then(8, part());
    case 8:
      return then(8, gate(subject, depth - 1));
    case 9:
    case 10:
      return gate_call(subject, depth - 1);
    case 11:
    case 12:
      return jet_call(subject, depth - 1);
    case 13: {
      // The formula is hidden from the compiler by a test whose outcome is not constant.
      const Noun quoted = heap_.tuple(1, part());
      const Noun hidden = heap_.tuple(6, heap_.tuple(3, 0, 2), quoted, quoted);
      return heap_.tuple(2, heap_.tuple(0, 1), below(3) == 0 ? quoted : hidden);
    }
    default:
      return loop(subject, depth - 1);
  }
}

Noun Generator::test(Noun subject, int depth) {
  const auto part = [&] { return formula(subject, depth - 1); };
  const auto branch = [&] {
    return below(2) == 0 ? heap_.tuple(1, below(2)) : test(subject, depth - 1);
  };
  switch (below(depth > 0 ? 7 : 3)) {
    case 0:
      return heap_.tuple(3, part());
    case 1:
    case 2: {
      const Noun left = part();
      return heap_.tuple(5, left, part());
    }
    case 3:
      return jet_call(subject, depth - 1);
    case 4:
      return hinted(subject, test(subject, depth - 1));
    default: {
      const Noun condition = test(subject, depth - 1);
      const Noun yes = branch();
      return heap_.tuple(6, condition, yes, branch());
    }
  }
}

Noun Generator::hinted(Noun subject, Noun body) {
  const Noun label = heap_.tuple(1, below(1000));
  const Noun hints[] = {heap_.tuple("spot", label), heap_.tuple("spot", label),
                        heap_.tuple("mean", 0, variable_axis(subject)),
                        heap_.tuple("mean", label, 0, 1), heap_.tuple("memo", 1, 0)};
  return heap_.tuple(11, hints[below(std::size(hints))], body);
}

Noun Generator::gate(Noun subject, int depth) {
  const Noun sample = data(2);
  const Noun body = formula(heap_.tuple(heap_.tuple(0, 0), sample, subject), depth);
  gate_batteries_.insert(mug(body));
  return heap_.tuple(8, heap_.tuple(1, sample), heap_.tuple(1, body), 0, 1);
}

Noun Generator::gate_call(Noun subject, int depth) {
  std::optional<Noun> callee;
  for (int attempt = 0; attempt < 6 && !callee; ++attempt) {
    const uint64_t axis = variable_axis(subject);
    const Noun found = slot(subject, axis).value();
    if (found.is_cell() && gate_batteries_.contains(mug(found.head())))
      callee = heap_.tuple(0, axis);
  }
  if (!callee) callee = gate(subject, depth);
  const Noun first = formula(subject, depth - 1);
  const Noun sample = below(2) == 0 ? first : heap_.cell(first, formula(subject, depth - 1));
  return heap_.tuple(8, *callee, 9, 2, 10, heap_.tuple(6, 7, heap_.tuple(0, 3), sample), 0, 2);
}

Noun Generator::jet_call(Noun subject, int depth) {
  uint64_t axis = 1;
  for (Noun rest = subject; !rest.is(library_.core()); rest = rest.tail()) {
    axis = peg(axis, 3);
    if (rest.is_atom() || axis == 0 || axis >> 50 != 0) return heap_.tuple(3, 0, 1);
  }
  const Jet& jet = *library_.jets()[below(library_.jets().size())];
  if (jet.kind != JetKind::function) return heap_.tuple(1, 0);
  const auto small = [&] { return heap_.tuple(1, below(below(2) == 0 ? 7 : 70)); };
  const auto bloq = [&] { return heap_.tuple(1, below(8)); };
  Noun sample = atom_formula(subject, depth);
  switch (jet.intrinsic) {
    case Intrinsic::bex:
      sample = small();
      break;
    case Intrinsic::lsh:
    case Intrinsic::rsh:
    case Intrinsic::end:
      sample = heap_.cell(below(2) == 0 ? bloq() : heap_.tuple(1, below(4), below(70)), sample);
      break;
    case Intrinsic::need:
      sample = formula(subject, depth);
      break;
    case Intrinsic::met:
      sample = heap_.cell(bloq(), sample);
      break;
    case Intrinsic::cut: {
      const Noun from = small();
      const Noun range = heap_.cell(from, small());
      sample = heap_.tuple(bloq(), range, sample);
      break;
    }
    default:
      if (jet.axes.size() == 2) sample = heap_.cell(atom_formula(subject, depth), sample);
  }
  return heap_.tuple(8, library_.gate_formula(jet, axis), 9, 2, 10,
                     heap_.tuple(6, 7, heap_.tuple(0, 3), sample), 0, 2);
}

// Counts in a new variable, and changes others as it goes.
Noun Generator::loop(Noun subject, int depth) {
  const Noun core = heap_.tuple(heap_.tuple(0, 0), 0, subject);
  const auto turn = [&] {
    Noun next = heap_.tuple(0, 1);
    for (size_t count = below(4); count > 0; --count) {
      const uint64_t axis = peg(7, variable_axis(subject));
      next = heap_.tuple(10, heap_.tuple(axis, formula(core, depth - 1)), next);
    }
    Noun again = heap_.tuple(9, 2, 10, heap_.tuple(6, 4, 0, 6), next);
    if (below(4) == 0) again = heap_.cell(formula(core, depth - 1), again);
    return below(2) == 0 ? hinted(core, again) : again;
  };
  Noun body = turn();
  if (below(3) == 0) {
    const Noun condition = test(core, depth - 1);
    body = heap_.tuple(6, condition, body, turn());
  }
  const Noun is_done = heap_.tuple(5, heap_.tuple(0, 6), 1, 1 + below(6));
  body = heap_.tuple(6, is_done, formula(core, depth), body);
  return heap_.tuple(8, heap_.tuple(1, 0), 8, heap_.tuple(1, body), 9, 2, 0, 1);
}

}  // namespace fief::test
