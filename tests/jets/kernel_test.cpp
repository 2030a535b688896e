// The jets against real Hoon libraries.
#include <doctest/doctest.h>

#include <fstream>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "common/aura.hpp"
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

std::mt19937_64 random(1);

Noun some_atom(Heap& heap, size_t max_bytes) {
  std::string bytes(random() % (max_bytes + 1), 0);
  for (char& byte : bytes) byte = static_cast<char>(random() % 4 == 0 ? 0 : random());
  return heap.cord(bytes);
}

// With up to two pieces replaced, by a piece from elsewhere in it or by any byte.
std::string damaged(std::string text) {
  for (size_t edits = random() % 3; edits > 0 && !text.empty(); --edits) {
    const std::string piece = random() % 4 == 0 ? std::string(1, static_cast<char>(random()))
                                                : text.substr(random() % text.size(), random() % 4);
    text.replace(random() % (text.size() + 1), random() % 4, piece);
  }
  return text;
}

// Requires that the jet whose label has this ending answers often, and always as its Hoon does.
void compare(Library& library, std::string_view ending, int rounds,
             const std::function<Noun()>& sample) {
  const Jet& jet = *std::ranges::find_if(
      all_jets(), [ending](const Jet& each) { return each.label.ends_with(ending); });
  const Root gate(library.heap, library.example(jet));
  int answers = 0;
  for (int round = 0; round < rounds; ++round) {
    const Noun core = library.heap.edit(*gate, Noun::direct(6), sample()).value();
    const JetResult jetted = run_jet(library.heap, jet, core);
    if (jetted.kind == JetResult::Kind::decline) continue;
    ++answers;
    const std::string given = jet.label + " " + decimal_text(core.tail().head());
    INFO(given);
    const std::string answer =
        jetted.kind == JetResult::Kind::crash ? "crash" : decimal_text(jetted.noun);
    // Run as a formula, the battery gets no jet.
    const NockResult plain = library.machine.nock(core, core.head());
    REQUIRE(answer == (plain.ok() ? decimal_text(plain.noun) : "crash"));
  }
  CHECK(answers > rounds / 4);
}

void compare_auras(Library& library) {
  Heap& heap = library.heap;
  for (const std::string_view aura : {"ud", "ux", "uv", "uw", "tas"}) {
    const auto dime = [&] { return heap.tuple(aura, some_atom(heap, 12)); };
    compare(library, "qua/scot", 100, dime);
    compare(library, "qua/scow", 100, dime);
  }
  const auto parse = [&](std::string_view aura, auto text) {
    compare(library, "qua/slaw", 3000, [&] { return heap.tuple(aura, damaged(text())); });
  };
  parse("tas", [] { return "a-term-09z"; });
  parse("ud", [] {
    constexpr const char* endings[] = {"", "", ".000", ".\n000", ".::\n000"};
    return format_ud(random() >> random() % 64) + endings[random() % std::size(endings)];
  });
  parse("p", [&] {
    const std::string name = format_ship(some_atom(heap, 1 + random() % 20));
    constexpr const char* starts[] = {"~", "~", "~", "~doz", "~dozzod-", "~dozzod--", "~nec-", ""};
    return starts[random() % std::size(starts)] + name.substr(1);
  });
}

void compare_json(Library& library) {
  Heap& heap = library.heap;
  const char* texts[] = {
      R"({"a":1,"b":[true,false,null],"c":{},"a":[],"a long key":{"d":"","e":0,"f":-1}})",
      "\t[ -0.5e+10 ,\r\n12E-3, [[ ]], { \"\" : 0 } ] ",
      R"("\"\\\/\b\f\n\r\t\u007f\u00E9\u20ac\ud83d\ude00")",
      "\"\x7f \xc2\x80 \xe0\xa0\x80 \xed\x9f\xbf \xf0\x90\x80\x80 \xf4\x8f\xbf\xbf\""};
  const auto text = [&] { return heap.cord(damaged(texts[random() % std::size(texts)])); };
  compare(library, "json/de", 4000, text);
  compare(library, "json/en", 2000, [&] {
    const Noun cord = text();
    const JetResult parsed = find_jet("one/two/tri/qua/pen/hex/json/de")->run(heap, &cord);
    const Noun json = parsed.noun.is_cell() ? parsed.noun.tail() : heap.tuple("s", cord);
    return heap.edit(json, Noun::direct(2 + random() % 500), Noun::direct(random() % 3))
        .value_or(json);
  });
}

void compare_ames_ciphers(Library& library) {
  Heap& heap = library.heap;
  const auto some = [&](size_t max_bytes) { return some_atom(heap, max_bytes); };
  compare(library, "chacha/crypt", 50, [&] {
    return heap.tuple(random() % 5 * 2, some(40), some(10), some(10), random() % 200, some(200));
  });
  compare(library, "chacha/xchacha", 50,
          [&] { return heap.tuple(random() % 5 * 2, some(40), some(30)); });
  compare(library, "blake3-impl/compress", 50,
          [&] { return heap.tuple(some(40), some(10), some(70), some(5), some(5)); });
  compare(library, "blake3/hash", 200, [&] {
    const size_t length =
        random() % 2 == 0 ? random() % 6000 : 64 * (random() % 5) * (random() % 17);
    return heap.tuple(random() % 150, length, some(length));
  });
}

TEST_CASE("every jet gives the vectors' results, whether known or probed") {
  const auto pill = cached_input("ivory-140.pill");
  if (!pill) return;
  for (const bool use_known_identities : {true, false}) {
    Library library(*pill, {use_known_identities});
    const std::set<std::string> newer = {
        "clz",       "ctz",  "ham",      "luck",          "mole",      "mule",     "redo", "rig",
        "sign-octs", "slar", "sign-raw", "sign-octs-raw", "veri-octs", "compress", "hash", "crypt",
        "xchacha",   "de",   "en"};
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
  // Argon2 is too slow for this.
  const auto is_quick = [](const std::string& label) {
    return find_jet(label) == nullptr && label.find("/argon/") == std::string::npos;
  };
  CHECK(check_vectors(library, is_quick) > 1000);
}

TEST_CASE("jets agree with their Hoon on random and malformed samples") {
  const auto pill = cached_input("ivory-140.pill");
  if (!pill) return;
  Library library(*pill, {});
  Heap& heap = library.heap;
  const auto some_list = [&](uint64_t limit) {
    std::vector<Noun> items(1 + random() % 20);
    for (Noun& item : items) item = Noun::direct(random() % limit);
    return heap.list(items);
  };
  compare(library, "hex/loss", 500, [&] { return heap.cell(some_list(5), some_list(5)); });
  compare(library, "two/rap", 300, [&] { return heap.tuple(3, some_list(260)); });
  compare(library, "two/fil", 300,
          [&] { return heap.tuple(random() % 8, random() % 20, some_atom(heap, 20)); });
  compare(library, "hex/lune", 300,
          [&] { return heap.cord(damaged("one\n\nand a longer one\n")); });
  compare_auras(library);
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

TEST_CASE("a recent kernel's jets pass their probes, and agree with its Hoon") {
  const auto pill = cached_input("ivory-140.pill");
  const auto kernel = cached_input("arvo-409");
  if (!pill || !kernel) return;
  Library library(*pill, {.use_known_identities = false});
  library.rebuild(read_file(*kernel / "sys/hoon.hoon"));
  library.add_zuse(*kernel / "sys");
  // These two moved into `vi`.
  CHECK(bind_all(library) == std::set<std::string>{"mole", "mule"});
  compare_auras(library);
  compare_json(library);
  compare_ames_ciphers(library);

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
