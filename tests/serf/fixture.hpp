// A serf in a folder of its own, and a kernel that runs whatever Nock a test sends it.
#pragma once

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <optional>
#include <string>
#include <thread>

#include "common/noun_text.hpp"
#include "common/protocol.hpp"
#include "serf/loom_format.hpp"
#include "tests/serf/obedient.hpp"
#include "tests/serf/serf_process.hpp"
#include "tests/support.hpp"

namespace fief::test {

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

  // Puts the product of `formula` at the head of the state.
  std::string push(std::string_view formula) {
    return perform(fmt::format("[[1 0] {} 0 1]", formula));
  }
  std::string push(Noun item) {
    return perform(heap.tuple(heap.tuple(1, 0), heap.tuple(1, item), 0, 1));
  }

  void set_state(Noun state) { perform(heap.tuple(1, 0, state)); }
  Noun state() { return *slot(serf->ask(noun("[%peek 0 ~ 0 1]")), 7); }

  void save(std::string_view how = "save") {
    REQUIRE(ask(fmt::format("[%live %{} {}]", how, event)) == "[%live 0]");
  }

  [[nodiscard]] std::filesystem::path path() const { return loom_path(arguments.directory); }
  [[nodiscard]] uint64_t size() const { return std::filesystem::file_size(path()); }

  Heap heap;
  TempDir folder;
  SerfArguments arguments{.directory = folder.path() / "pier"};
  std::vector<std::string> environment;
  std::optional<SerfProcess> serf;
  uint64_t event = 0;
  uint64_t kernel_mug = 0;
};

// False if it has not come to hold within a minute.
template <typename Condition>
bool comes_to_hold(Condition condition) {
  for (int turn = 0; turn < 1200 && !condition(); ++turn) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return condition();
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace fief::test
