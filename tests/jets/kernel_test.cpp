// The jets against real Hoon libraries.
#include <doctest/doctest.h>

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "common/file.hpp"
#include "common/noun_text.hpp"
#include "serf/jets/plain_nock.hpp"
#include "tests/jets/library.hpp"
#include "tests/support.hpp"

namespace fief::test {
namespace {

std::string last_name(const std::string& label) { return label.substr(label.rfind('/') + 1); }

// Where the Hoon has a bug that ships never ran, we give the answer that they rely on.
std::string expected_outcome(const nlohmann::json& vector) {
  static const std::set<std::string> corrected = {"muk",  "shas", "leer",      "fitz",   "shar",
                                                  "veri", "mink", "nest-dext", "blake2b"};
  const std::string label = vector["label"];
  std::string vere = vector.value("vere", "%none");
  const bool is_float_overflow = label.find("/tri/r") != std::string::npos && vere != "crash";
  if ((corrected.contains(last_name(label)) || is_float_overflow) && !vere.starts_with('%')) {
    return vere;
  }
  return vector.value("product", "crash");
}

// Checks the vectors for which `is_wanted` holds, and gives their number.
template <typename Filter>
size_t check_vectors(Library& library, Filter is_wanted) {
  std::map<std::string, Root> gates;
  std::ifstream lines(source_path("tests/vectors/jets.jsonl"));
  size_t count = 0;
  for (std::string line; std::getline(lines, line);) {
    const auto vector = nlohmann::json::parse(line);
    if (!is_wanted(vector["label"].get<std::string>().substr(sizeof("k140")))) continue;
    const auto [gate, is_new] = gates.try_emplace(vector["gate"], library.heap);
    if (is_new) gate->second = library.evaluate(gate->first);
    const Noun sample = parse_noun(library.heap, vector["sample"].get<std::string>());
    const NockResult result = library.machine.slam(*gate->second, sample);
    const std::string failure = result.mote.is("exit"_tas) ? "crash" : untyped_text(result.mote);
    INFO(line.substr(0, 400));
    CHECK((result.ok() ? decimal_text(result.noun) : failure) == expected_outcome(vector));
    library.machine.commit();
    ++count;
  }
  return count;
}

// Checks that each jet that the library has binds, and gives the labels of the others.
std::set<std::string> bind_all(Library& library) {
  std::set<std::string> absent;
  for (const Jet& jet : all_jets()) {
    const Noun core = library.example(jet);
    INFO(jet.label);
    if (core.is_zero()) {
      absent.insert(last_name(jet.label));
    } else {
      CHECK(library.registry.bind(*library.registry.find(core), core) == &jet);
    }
  }
  return absent;
}

TEST_CASE("every jet gives the vectors' results, whether known or probed") {
  const auto pill = cached_input("ivory-140.pill");
  if (!pill) return;
  for (const bool use_known_identities : {true, false}) {
    Library library(*pill, {use_known_identities});
    const std::set<std::string> newer = {
        "clz", "ctz",       "ham",  "luck",     "mole",          "mule",     "redo",
        "rig", "sign-octs", "slar", "sign-raw", "sign-octs-raw", "veri-octs"};
    CHECK(bind_all(library) == newer);
    CHECK(check_vectors(library, [](const std::string& label) { return find_jet(label); }) > 2700);
  }
}

TEST_CASE("the table of known claims is up to date") {
  const auto pill = cached_input("ivory-140.pill");
  if (!pill) return;
  Library library(*pill, {});
  for (const Jet& jet : all_jets()) {
    if (const Registration* core = library.registry.find(library.example(jet))) {
      CHECK_MESSAGE(is_known_claim(claim_of(*core)), jet.label);
    }
  }
}

TEST_CASE("arms without a jet give the vectors' results") {
  const auto pill = cached_input("ivory-140.pill");
  if (!pill) return;
  Library library(*pill, {});
  // Argon2 and Ed25519's group operations are too slow for this.
  const auto is_quick = [](const std::string& label) {
    return find_jet(label) == nullptr && label.find("/argon/") == std::string::npos &&
           label.find("/coed/") == std::string::npos;
  };
  CHECK(check_vectors(library, is_quick) > 1000);
}

TEST_CASE("+loss picks the same subsequence as its Hoon") {
  const auto pill = cached_input("ivory-140.pill");
  if (!pill) return;
  Library library(*pill, {});
  const Jet& jet = *find_jet("one/two/tri/qua/pen/hex/loss");
  const Root gate(library.heap, library.example(jet));
  std::mt19937_64 random(1);
  const auto some_list = [&] {
    std::vector<Noun> items(1 + random() % 20);
    for (Noun& item : items) item = Noun::direct(random() % 5);
    return library.heap.list(items);
  };
  for (int round = 0; round < 500; ++round) {
    const Noun sample = library.heap.cell(some_list(), some_list());
    const Noun core = library.heap.edit(*gate, Noun::direct(6), sample).value();
    const std::string jetted = decimal_text(run_jet(library.heap, jet, core).noun);
    // Run as a formula, the battery gets no jet.
    REQUIRE(jetted == decimal_text(library.machine.nock(core, core.head()).noun));
  }
}

TEST_CASE("a kernel's jetted cores are registered before their hints run") {
  const auto pill = cached_input("ivory-140.pill");
  if (!pill) return;
  Library library(*pill, {});
  const Noun gate = library.evaluate("ride");
  // Only the layers are declared, outermost first.
  Registry registry(library.heap, {});
  std::vector<std::pair<Noun, const Registration*>> layers;
  for (Noun core = gate; core.is_cell(); core = core.tail()) {
    if (const Registration* layer = library.registry.find(core)) layers.emplace_back(core, layer);
  }
  for (; !layers.empty(); layers.pop_back()) {
    const auto [core, layer] = layers.back();
    REQUIRE(registry.declare(
        core, library.heap.tuple(layer->name, library.heap.tuple(0, layer->parent_axis), 0)));
  }
  const auto claims_of = [](const Registry& in) {
    std::set<std::string> labels;
    for (const Registration* core : in.all()) {
      if (core->claimed != nullptr && core->claimed->label.find("/hex/") == std::string::npos) {
        labels.insert(core->claimed->label);
      }
    }
    return labels;
  };
  bind_all(library);
  CHECK(claims_of(registry).contains("one/two/tri/qua/pen/ut/nest/nest-in/nest-dext"));
  CHECK(claims_of(registry) == claims_of(library.registry));
}

TEST_CASE("a recent kernel's jets pass their probes") {
  const auto pill = cached_input("ivory-140.pill");
  const auto kernel = cached_input("arvo-409");
  if (!pill || !kernel) return;
  Library library(*pill, {.use_known_identities = false});
  library.rebuild(read_file(*kernel / "sys/hoon.hoon"));
  library.add_zuse(*kernel / "sys");
  // These two moved into `vi`.
  CHECK(bind_all(library) == std::set<std::string>{"mole", "mule"});

  // The newer signatures agree with the older ones, which the vectors cover.
  CHECK(library
            .evaluate("=,  ed:crypto  =/  k  (luck 7)  =/  s  (sign 'abc' 7)  "
                      "?&  =(pub.k (puck 7))  =(s (sign-raw 'abc' k))  =(s (sign-octs 3^'abc' 7))  "
                      "=(s (sign-octs-raw 3^'abc' k))  (veri-octs s 3^'abc' pub.k)  "
                      "!(veri-octs s 4^'abc' pub.k)  =((slar (puck 9) sek.k) (shar pub.k 9))  ==")
            .is_zero());
}

}  // namespace
}  // namespace fief::test
