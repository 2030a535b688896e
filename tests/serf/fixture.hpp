// A serf in a folder of its own, and a kernel that runs whatever Nock a test sends it.
#pragma once

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <optional>
#include <string>

#include "common/noun_text.hpp"
#include "common/protocol.hpp"
#include "tests/serf/serf_process.hpp"
#include "tests/support.hpp"

namespace fief::test {

// The card [%do formula] runs on the state and gives [effects state]. A %crud succeeds unless the
// failed event's wire is empty. A query is a formula for the state, and +wish always crashes.
inline constexpr std::string_view obedient_kernel = R"([
  [ [0 0]
    [0 0]
    [[1 2 [0 15] 0 13] [1 0] 0 1]
    [1 6 [5 [1 %crud] 0 54] [6 [3 0 222] [[1 0] 0 7] 0 0] 8 [2 [0 15] 0 55] [0 4] [0 30] 0 5]
    [1 0] 0 1 ]
  0 ])";

inline constexpr std::string_view endless_loop = "[8 [1 9 2 0 1] 9 2 0 1]";

inline std::filesystem::path serf_program() { return build_path("bin/serf"); }

struct Fixture {
  [[nodiscard]] Command command() const { return {serf_program(), arguments.words(), environment}; }

  // Kills the serf, if there is one, and starts another.
  void start() { serf.emplace(heap, command()); }

  void boot() {
    start();
    REQUIRE(
        ask(fmt::format("[%play 1 [1 0 0 {}] ~]", obedient_kernel)).starts_with("[%play %done"));
    event = 1;
  }

  Noun noun(std::string_view text) { return parse_noun(heap, text); }
  std::string ask(std::string_view writ) { return untyped_text(serf->ask(noun(writ))); }

  Noun writ_to_do(std::string_view formula, std::string_view wire = "/test", int limit_ms = 0) {
    return noun(fmt::format("[%work {} 100 {} %do {}]", limit_ms, wire, formula));
  }

  // Runs an event that must succeed, and gives its effects.
  std::string perform(Noun formula) {
    const Noun reply = serf->ask(heap.tuple("work", 0, 100, 0, "do", formula));
    REQUIRE(slot(reply, 6)->is("done"_tas));
    REQUIRE(slot(reply, 14)->value() == ++event);
    kernel_mug = slot(reply, 30)->value();
    return untyped_text(*slot(reply, 31));
  }
  std::string perform(std::string_view formula) { return perform(noun(formula)); }

  void set_state(Noun state) { perform(heap.tuple(1, 0, state)); }
  Noun state() { return *slot(serf->ask(noun("[%peek 0 ~ 0 1]")), 7); }

  void save(std::string_view how = "save") {
    REQUIRE(ask(fmt::format("[%live %{} {}]", how, event)) == "[%live 0]");
  }

  Heap heap;
  TempDir folder;
  SerfArguments arguments{.directory = folder.path() / "pier"};
  std::vector<std::string> environment;
  std::optional<SerfProcess> serf;
  uint64_t event = 0;
  uint64_t kernel_mug = 0;
};

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace fief::test
