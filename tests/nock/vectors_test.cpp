// The Nock and +mink vectors, on each back end, with and without the collector stressed.
#include <doctest/doctest.h>

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/nock/engines.hpp"
#include "tests/nock/library.hpp"
#include "tests/support.hpp"

namespace fief::test {
namespace {

std::vector<nlohmann::json> read_vectors(std::string_view name) {
  std::ifstream file(source_path("tests/vectors") / name);
  std::vector<nlohmann::json> vectors;
  for (std::string line; std::getline(file, line);) vectors.push_back(nlohmann::json::parse(line));
  REQUIRE(!vectors.empty());
  return vectors;
}

std::string text_of(const NockResult& result) {
  if (result.ok()) return decimal_text(result.noun);
  return result.mote.is("exit"_tas) ? "crash" : untyped_text(result.mote);
}

// A formula is walked the first time that it is run, and compiled the second.
void check_twice(Engine& engine, Noun input, const std::string& expected,
                 const std::function<NockResult(Noun)>& run) {
  const Root kept(engine.heap, input);
  for (int time = 0; time < 2; ++time) {
    CHECK(text_of(run(*kept)) == expected);
    engine.machine.rollback();
  }
}

TEST_CASE("the Nock vectors") {
  const auto vectors = read_vectors("nock.jsonl");
  for (const Setup& setup : setups) {
    Engine engine(setup);
    for (const auto& vector : vectors) {
      INFO(std::string(setup.name), ": ", vector["name"].get<std::string>());
      const Noun subject = engine.parse(vector["subject"].get<std::string>());
      const Noun formula = engine.parse(vector["formula"].get<std::string>());
      check_twice(engine, engine.heap.cell(subject, formula), vector.value("product", "crash"),
                  [&](Noun both) { return engine.machine.nock(both.head(), both.tail()); });
    }
  }
}

TEST_CASE("the +mink vectors") {
  const std::map<std::string, std::string> batteries = {
      {"block", "[1 0]"},
      {"absent", "[1 0 0]"},
      {"crash", "[0 0]"},
      {"echo", "[[1 0] [1 0] 0 6]"},
      {"by-path", "[6 [5 [1 0] 0 13] [1 0] 6 [5 [1 1] 0 13] [1 0 0] [1 0] [1 0] 0 13]"}};
  // Where ships rely on what Vere's jet does; docs/compiler.md lists these.
  const std::set<std::string> as_in_vere = {"frame-hand-1", "hint-cell-tag-1",
                                            "nested-inner-gate-crashes-1",
                                            "nested-forward-under-frames-1"};
  const auto vectors = read_vectors("mink.jsonl");
  for (const Setup& setup : setups) {
    Engine engine(setup);
    const StandInLibrary library(engine.heap, engine.machine);
    const Noun pull = library.gate_formula(*find_jet("one/two/tri/qua/mink"), 1);
    const Root mink(engine.heap, engine.machine.nock(library.core(), pull).noun);
    for (const auto& vector : vectors) {
      const std::string name = vector["name"];
      INFO(std::string(setup.name), ": ", name);
      Noun subject = engine.parse(vector["subject"].get<std::string>());
      if (vector.contains("nested")) subject = engine.heap.cell(*mink, subject);
      const Noun formula = engine.parse(vector["formula"].get<std::string>());
      const Noun gate = engine.heap.tuple(engine.parse(batteries.at(vector["scry"])), 0, 0);
      const Noun sample = engine.heap.cell(engine.heap.cell(subject, formula), gate);
      check_twice(engine, sample,
                  vector.value(as_in_vere.contains(name) ? "vere" : "tone", "crash"),
                  [&](Noun input) { return engine.machine.slam(*mink, input); });
    }
  }
}

}  // namespace
}  // namespace fief::test
