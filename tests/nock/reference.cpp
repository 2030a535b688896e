#include "tests/nock/reference.hpp"

#include "common/equal.hpp"
#include "serf/jets/plain_nock.hpp"

namespace fief::test {
namespace {

struct Crash {};
struct NoAnswer {};

struct Reference {
  static Noun require(std::optional<Noun> noun) { return noun ? *noun : throw Crash{}; }
  static Noun head(Noun noun) { return require(slot(noun, 2)); }
  static Noun tail(Noun noun) { return require(slot(noun, 3)); }

  Noun call(Noun core, Noun axis) {
    const Registration* known = axis.is(Noun::direct(2)) ? registry.find(core) : nullptr;
    if (const Jet* jet = known != nullptr ? registry.bind(*known, core) : nullptr) {
      if (jet->kind != JetKind::function) throw NoAnswer{};
      const JetResult result = run_jet(heap, *jet, core);
      if (result.kind == JetResult::Kind::product) {
        if (result.noun.is_big() && result.noun.big()->size > 64) throw NoAnswer{};
        return result.noun;
      }
      if (result.kind == JetResult::Kind::crash) {
        if (!result.noun.is_zero()) trace = heap.cell(heap.tuple("mean", result.noun), trace);
        throw Crash{};
      }
    }
    return nock(core, require(slot(core, axis)));
  }

  Noun hint(Noun subject, Noun hint, Noun body) {
    if (hint.is_atom()) return nock(subject, body);
    const Noun clue = nock(subject, hint.tail());
    const Noun outer = trace;
    for (const Noun tag : {"spot"_tas, "mean"_tas, "hunk"_tas, "lose"_tas}) {
      if (hint.head().is(tag)) trace = heap.cell(heap.cell(tag, clue), trace);
    }
    const Noun product = nock(subject, body);
    trace = outer;
    return product;
  }

  Noun nock(Noun subject, Noun formula) {
    if (steps_left-- == 0) throw NoAnswer{};
    const Noun op = head(formula);
    const Noun rest = tail(formula);
    if (op.is_cell()) {
      const Noun first = nock(subject, op);
      return heap.cell(first, nock(subject, rest));
    }
    switch (to_u64(op).value_or(UINT64_MAX)) {
      case 0:
        return require(slot(subject, rest));
      case 1:
        return rest;
      case 2: {
        const Noun next = nock(subject, head(rest));
        return nock(next, nock(subject, tail(rest)));
      }
      case 3:
        return Noun::loobean(nock(subject, rest).is_cell());
      case 4: {
        const Noun terms[] = {nock(subject, rest), Noun::direct(1)};
        if (terms[0].is_cell()) throw Crash{};
        return find_jet("one/add")->run(heap, terms).noun;
      }
      case 5: {
        const Noun first = nock(subject, head(rest));
        return Noun::loobean(equal(first, nock(subject, tail(rest))));
      }
      case 6: {
        const Noun branches[] = {head(tail(rest)), tail(tail(rest))};
        const uint64_t answer = to_u64(nock(subject, head(rest))).value_or(2);
        return answer < 2 ? nock(subject, branches[answer]) : throw Crash{};
      }
      case 7:
        return nock(nock(subject, head(rest)), tail(rest));
      case 8:
        return nock(heap.cell(nock(subject, head(rest)), subject), tail(rest));
      case 9:
        if (head(rest).is_cell()) throw Crash{};
        return call(nock(subject, tail(rest)), head(rest));
      case 10: {
        const Noun axis = head(head(rest));
        if (axis.is_cell() || axis.is_zero()) throw Crash{};
        const Noun target = nock(subject, tail(rest));
        return require(heap.edit(target, axis, nock(subject, tail(head(rest)))));
      }
      case 11:
        return hint(subject, head(rest), tail(rest));
      case 12:
        nock(subject, head(rest));
        nock(subject, tail(rest));
        throw NoAnswer{};
      default:
        throw Crash{};
    }
  }

  Heap& heap;
  Registry& registry;
  size_t steps_left;
  Noun trace;
};

}  // namespace

std::optional<Noun> reference_tone(Heap& heap, Registry& registry, Noun subject, Noun formula,
                                   size_t max_steps) {
  Reference reference{heap, registry, max_steps, {}};
  try {
    return heap.tuple(0, reference.nock(subject, formula));
  } catch (const Crash&) {
    return heap.tuple(2, reference.trace);
  } catch (const NoAnswer&) {
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    return std::nullopt;
  }
}

}  // namespace fief::test
