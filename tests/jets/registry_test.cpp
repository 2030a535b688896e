#include "serf/jets/registry.hpp"

#include <doctest/doctest.h>

#include <set>
#include <string>

#include "common/equal.hpp"
#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/noun_text.hpp"
#include "serf/jets/order.hpp"

namespace fief {
namespace {

// The battery of a gate that counts up to its sample's predecessor.
const std::string decrement =
    "[6 [5 [1 0] 0 6] [0 0] 8 [1 0] 8 [1 6 [5 [0 30] 4 0 6] [0 6] 9 2 10 [6 4 0 6] 0 1] 9 2 0 1]";

// An arm that makes a gate and names it, as Hoon's ~/ does.
std::string hinted_arm(const std::string& name, const std::string& battery) {
  return "[7 [8 [1 0] [1 " + battery + "] 0 1] 11 [%fast 1 " + name + " [0 7] 0] 0 1]";
}

struct Fixture {
  Noun parse(const std::string& text) { return parse_noun(heap, text); }

  const Registration* declare_root(const std::string& battery,
                                   const std::string& name = "[%a 50]") {
    root = parse("[" + battery + " 50]");
    return registry.declare(*root, parse("[" + name + " [1 0] 0]"));
  }
  Noun gate(const std::string& battery) { return heap.tuple(parse(battery), 0, *root); }
  const Registration* declare_gate(const std::string& name, const std::string& battery) {
    return registry.declare(gate(battery), parse("[" + name + " [0 7] 0]"));
  }
  const Jet* bind_gate(const std::string& name, const std::string& battery) {
    return registry.bind(*declare_gate(name, battery), gate(battery));
  }

  Heap heap{{.stress = true}};
  Registry registry{heap, {}};
  Root root{heap};
};

std::multiset<std::string> labels_in(const Registry& registry) {
  std::multiset<std::string> labels;
  for (const Registration* core : registry.all()) {
    std::string label;
    for (; core != nullptr; core = core->parent) label.insert(0, "/" + core->name);
    labels.insert(label);
  }
  return labels;
}

TEST_CASE_FIXTURE(Fixture, "a core matches by its battery and all its ancestors") {
  const Registration* top = declare_root("[0 3]");
  const Registration* child = declare_gate("%thing", "[0 6]");
  heap.collect();
  REQUIRE(child != nullptr);
  CHECK(top->name == "a50");
  CHECK(child->parent == top);
  CHECK(registry.find(parse("[[0 6] [1 2] [0 3] 50]")) == child);
  CHECK(registry.find(parse("[[0 6] 0 [0 3] 51]")) == nullptr);
  CHECK(registry.find(parse("[[0 6] 0]")) == nullptr);
  CHECK(declare_gate("%renamed", "[0 6]") == child);
}

TEST_CASE_FIXTURE(Fixture, "a clue that is of no use is skipped") {
  declare_root("[0 3]");
  for (const char* clue : {"0", "[%x 0]", "[%x [0 6] 0]", "[%x [0 1] 0]", "[%x [1 1] 0]",
                           "[%x [11 5] 0]", "[[%x 1 2] [0 7] 0]", "[%x [0 7] 5 0]"}) {
    CHECK_MESSAGE(registry.declare(gate("[0 6]"), parse(clue)) == nullptr, std::string(clue));
  }
  CHECK(registry.declare(gate("[0 6]"), parse("[%x [11 [%spot 1 0] 0 7] [%y 0 6] 0]")) != nullptr);
}

TEST_CASE_FIXTURE(Fixture, "evident children come with their parent") {
  const std::string spotted =
      "[11 [%spot 1 0] 11 [%fast 11 %germ 1 %spotted [0 7] 0] 8 [1 0] [1 0 6] 0 1]";
  const std::string quoted = "[1 " + hinted_arm("%quoted", "[0 12]") + "]";
  const std::string orphan = "[11 [%fast 1 %orphan [0 7] 0] 1 [0 13] 0 0]";
  declare_root("[" + hinted_arm("%outer", hinted_arm("%inner", "[0 7]")) + spotted + quoted +
               orphan + "]");
  CHECK(labels_in(registry) ==
        std::multiset<std::string>{"/a50", "/a50/outer", "/a50/outer/inner", "/a50/spotted"});
  CHECK(registry.find(gate("[0 6]"))->name == "spotted");
}

TEST_CASE_FIXTURE(Fixture, "a battery that is vast as a tree takes bounded time") {
  Noun battery = parse("[0 1]");
  for (int i = 0; i < 200; ++i) battery = heap.cell(battery, battery);
  root = heap.cell(battery, {});
  REQUIRE(registry.declare(*root, parse("[[%a 50] [1 0] 0]")) != nullptr);
  CHECK(bind_gate("%dec", decrement) != nullptr);
}

TEST_CASE_FIXTURE(Fixture, "a rollback forgets what came after the commit") {
  int seen = 0;
  registry.watch([&](const Registration& core) { seen += core.name == "dec" ? 1 : 0; });
  declare_root("[0 3]");
  registry.commit();
  CHECK(bind_gate("%dec", decrement) != nullptr);
  heap.collect();
  registry.rollback();
  CHECK(seen == 2);
  CHECK(registry.find(gate(decrement)) == nullptr);
  CHECK(registry.find(*root) != nullptr);
  // The next one takes its place, but not its verdict.
  CHECK(bind_gate("%dec", "[1 42]") == nullptr);
  heap.collect();
  CHECK(registry.find(gate("[1 42]")) != nullptr);
}

TEST_CASE_FIXTURE(Fixture, "a jet binds only to code that agrees with it") {
  declare_root("[0 3]");
  CHECK(bind_gate("%dec", decrement) == find_jet("one/dec"));
  CHECK(bind_gate("%sub", "[1 42]") == nullptr);
  CHECK(bind_gate("%add", "[0 0]") == nullptr);
  CHECK(bind_gate("%mul", "[9 2 0 1]") == nullptr);
  declare_root("[0 2]", "%other");
  CHECK(bind_gate("%dec", decrement) == nullptr);
}

TEST_CASE_FIXTURE(Fixture, "a cache does not bind under ancestors that show nothing") {
  declare_root("[0 3]", "[%k 135]");
  for (const std::string name : {"%one", "%two", "%tri", "%qua", "%pen", "%ut"}) {
    root = heap.cell(parse("[1 " + name + "]"), *root);
    REQUIRE(registry.declare(*root, parse("[" + name + " [0 3] 0]")) != nullptr);
  }
  CHECK(declare_gate("%mint", "[1 42]")->claimed != nullptr);
  CHECK(bind_gate("%mint", "[1 42]") == nullptr);
}

TEST_CASE_FIXTURE(Fixture, "registrations and verdicts survive a snapshot") {
  declare_root(hinted_arm("%dec", decrement));
  CHECK(bind_gate("%dec", decrement) != nullptr);
  CHECK(bind_gate("%sub", "[1 42]") == nullptr);
  Registry loaded(heap, {});
  loaded.load(cue(heap, jam(registry.save())));
  heap.collect();
  CHECK(equal(loaded.save(), registry.save()));
  // With no example to probe, only a saved verdict can bind.
  CHECK(loaded.bind(*loaded.find(gate(decrement)), {}) != nullptr);
  CHECK_THROWS_AS(loaded.load(parse("[3 0 0 0]")), Error);
}

TEST_CASE_FIXTURE(Fixture, "the cold state has Vere's form") {
  declare_root("[0 3]", "%r");
  registry.declare(heap.cell(parse("[0 2]"), *root), parse("[%s [0 3] [%h 0 3] 0]"));
  const std::string top = "[[0 0 50] %r 0]";
  const std::string layer = "[[0 1 " + top + "] %s [%h 0 3] 0 0]";
  std::set<std::string> entries;
  for (Noun rest = registry.to_cold_state(); rest.is_cell(); rest = rest.tail()) {
    entries.insert(decimal_text(rest.head()));
  }
  CHECK(entries == std::set{decimal_text(parse("[[0 3] 0 [[50 " + top + "] 0 0] 0]")),
                            decimal_text(parse("[[0 2] 0 0 [3 [" + top + layer + "] 0 0] 0]"))});
}

TEST_CASE_FIXTURE(Fixture, "the cold state's maps can be searched as Hoon's are") {
  constexpr uint64_t count = 200;
  for (uint64_t i = 0; i < count; ++i) {
    registry.declare(heap.tuple(parse("[0 3]"), i), parse("[%r [1 0] 0]"));
  }
  const Noun roots = slot(registry.to_cold_state(), 22).value();
  for (uint64_t i = 0; i < count; ++i) {
    const Noun key = Noun::direct(i);
    for (Noun node = roots; !node.head().head().is(key);) {
      const Noun above = node.head().head();
      node = jets::gor(key, above) ? node.tail().head() : node.tail().tail();
      REQUIRE(node.is_cell());
      REQUIRE(jets::mor(above, node.head().head()));
    }
  }
}

TEST_CASE_FIXTURE(Fixture, "two versions of a library survive the cold state") {
  for (const char* version : {"[0 6]", "[0 12]"}) {
    declare_root(hinted_arm("%gate", version));
    declare_gate("%shared", "[0 7]");
  }
  Registry loaded(heap, {});
  loaded.load_cold_state(cue(heap, jam(registry.to_cold_state())));
  CHECK(labels_in(loaded) == labels_in(registry));
  CHECK(loaded.find(gate("[0 12]")) != nullptr);

  for (const char* bad : {"5", "[5 0]", "[[1 0 5 0] 0]", "[[1 0 [[1 [2 0 0] %r 0] 0 0] 0] 0]"}) {
    CHECK_THROWS_AS(loaded.load_cold_state(parse(bad)), Error);
  }
  CHECK(labels_in(loaded) == labels_in(registry));
}

}  // namespace
}  // namespace fief
