#include "serf/pill/compiler.hpp"

#include <fmt/core.h>

#include "common/equal.hpp"
#include "common/error.hpp"
#include "common/mug.hpp"
#include "common/printable.hpp"
#include "common/tank.hpp"
#include "serf/kernel.hpp"

namespace fief {
namespace {

// Like +ride, but traces name the file.
constexpr std::string_view file_compiler = R"(
|=  [sut=type face=@tas pax=path txt=@t]
=/  gen=hoon  (rain pax txt)
(~(mint ut sut) %noun ?:(=(%$ face) gen [%clhp [%ktts face gen] [%$ 1]]))
)";

// The compiler does not know Ford's imports, which open a file. This keeps the lines' numbers.
std::string without_imports(std::string text) {
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find('\n', at), text.size());
    const std::string_view line = std::string_view(text).substr(at, end - at);
    if (line.size() > 1 && line.starts_with('/')) text.replace(at, 2, "::");
    const size_t first = line.find_first_not_of(' ');
    if (first != std::string_view::npos && !line.substr(first).starts_with("::")) break;
    at = end + 1;
  }
  return text;
}

// There may be no +mook yet, and the compiler's messages are all in the traps of %mean frames.
void print_trace(Heap& heap, Machine& machine, Noun trace) {
  Root tang(heap);
  for (Root rest(heap, trace); rest->is_cell(); rest = rest->tail()) {
    Noun tag, clue;
    if (unpack(rest->head(), tag, clue) && tag.is("mean"_tas) && clue.is_cell()) {
      const NockResult tank = machine.pull(clue, 2);
      if (tank.ok()) tang = heap.cell(tank.noun, *tang);
    } else if (const Noun plain = plain_tang(heap, heap.tuple(rest->head(), 0)); plain.is_cell()) {
      tang = heap.cell(plain.head(), *tang);
    }
  }
  for (Noun rest = *tang; rest.is_cell(); rest = rest.tail()) {
    for (const std::string& line : layout_tank(rest.head()))
      fmt::print(stderr, "{}\n", printable(line));
  }
}

}  // namespace

Compiler::Compiler(Engine& engine, const Pill& pill)
    : heap_(engine.heap), machine_(engine.machine) {
  constexpr std::string_view what = "getting a compiler from the older pill";
  if (const std::optional<Noun> formula = pill.compiler()) {
    formula_ = *formula;
    ride_ = require(machine_.nock({}, *formula), what);
  } else {
    Kernel kernel(engine);
    kernel.replace(require(kernel.boot(heap_.list(pill.boot)), what));
    ride_ = require(kernel.wish("ride"), what);
  }
}

// The first pass gives the new compiler in the old one's code, and the second in its own.
void Compiler::bootstrap(const SourceFile& hoon) {
  constexpr std::string_view what = "building sys/hoon.hoon";
  for (int pass = 1; pass <= 2; ++pass) {
    const Noun compiled = ride("noun"_tas, hoon.bytes, what);
    const bool is_same = equal(compiled.tail(), *formula_);
    type_ = compiled.head();
    formula_ = compiled.tail();
    fmt::print(stderr, "pill: sys/hoon.hoon, pass {}: mug {}\n", pass, mug(*formula_));
    library_ = ride_ = require(machine_.nock({}, *formula_), what);
    if (is_same) break;
  }
}

void Compiler::add(const SourceFile& file, std::string_view face) {
  const std::string what = fmt::format("building {}/{}.hoon", file.path[0], file.path[1]);
  const Noun gate = evaluate(file_compiler.substr(1));
  const Noun sample = heap_.tuple(*type_, face, file.path_noun(heap_), without_imports(file.bytes));
  const Noun compiled = require(machine_.slam(gate, sample), what);
  type_ = compiled.head();
  formula_ = heap_.tuple(7, *formula_, compiled.tail());
  library_ = require(machine_.nock(*library_, compiled.tail()), what);
}

Noun Compiler::evaluate(std::string_view hoon) {
  constexpr std::string_view what = "running Hoon against the new library";
  const Noun formula = ride(*type_, hoon, what).tail();
  return require(machine_.nock(*library_, formula), what);
}

Noun Compiler::ride(Noun type, std::string_view hoon, std::string_view what) {
  const Noun compiled = require(machine_.slam(*ride_, heap_.tuple(type, hoon)), what);
  if (compiled.is_atom()) throw Error("the older pill has no Hoon compiler; name another with -B");
  return compiled;
}

Noun Compiler::require(const NockResult& result, std::string_view what) {
  if (result.ok()) {
    machine_.commit();
    return result.noun;
  }
  const std::string mote = to_text(result.mote).value_or("?");
  print_trace(heap_, machine_, result.noun);
  throw Error(fmt::format("{} failed with %{}; no pill was written", what, mote));
}

}  // namespace fief
