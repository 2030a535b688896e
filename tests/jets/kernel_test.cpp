// The jets against real Hoon libraries.
#include <doctest/doctest.h>
#include <libdeflate.h>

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
#include "tests/jets/properties.hpp"
#include "tests/support.hpp"

namespace fief::test {
namespace {

// Where the Hoon has a bug that ships never ran, we give the answer that they rely on. docs/jets.md
// lists each case. The rest of Vere's differences are its own faults, or refusals.
std::string expected_outcome(const nlohmann::json& vector) {
  const std::string label = vector["label"].get<std::string>().substr(sizeof("k140"));
  const Jet* jet = find_jet(label);
  std::string vere = vector.value("vere", "%none");
  if (vere == "%evil") return vere;
  const bool follows_vere = jet != nullptr && (!jet->departure.empty() || jet->run == nullptr) &&
                            !label.ends_with("/make");
  return follows_vere && !vere.starts_with('%') ? vere : vector.value("product", "crash");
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

// Checks that each jet that the library has binds, and gives their number.
size_t bind_all(Library& library) {
  size_t count = 0;
  for (const Jet& jet : all_jets()) {
    const Noun core = library.example(jet);
    if (core.is_zero()) continue;
    CHECK_MESSAGE(library.registry.bind(*library.registry.find(core), core) == &jet, jet.label);
    ++count;
  }
  return count;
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
  const auto rounds = [] { return std::array{8, 12, 20}[random() % 3]; };
  compare(library, "chacha/crypt", 50, [&] {
    return heap.tuple(rounds(), some(40), some(10), some(10), random() % 200, some(200));
  });
  compare(library, "chacha/xchacha", 50, [&] { return heap.tuple(rounds(), some(40), some(30)); });
  compare(library, "blake3-impl/compress", 50,
          [&] { return heap.tuple(some(40), some(10), some(70), some(5), some(5)); });
  compare(library, "blake3/hash", 60, [&] {
    const size_t length =
        random() % 2 == 0 ? random() % 40000 : 64 * (random() % 33) * (random() % 17);
    return heap.tuple(random() % 150, length, some(length));
  });
  compare(library, "blake3/chunk-output", 50, [&] {
    const size_t length = random() % 1100;
    return heap.tuple(some(9), length, some(length));
  });
}

TEST_CASE("every jet gives the vectors' results, whether known or probed") {
  const auto pill = cached_input("ivory-140.pill");
  if (!pill) return;
  for (const bool use_known_identities : {true, false}) {
    Library library(*pill, {use_known_identities});
    CHECK(bind_all(library) > 160);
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
  CHECK(check_vectors(library, [](const std::string& label) { return !find_jet(label); }) > 1000);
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

// Some streams are cut short, and some have a wrong checksum.
void compare_inflation(Library& library) {
  Heap& heap = library.heap;
  const std::string source = read_file(source_path("tests/jets/streams.hoon"));
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(6), libdeflate_free_compressor);
  for (const auto& format : {std::pair{"decompress-zlib", &libdeflate_zlib_compress},
                             std::pair{"decompress-gzip", &libdeflate_gzip_compress}}) {
    compare(library, format.first, 40, [&] {
      const std::string text = source.substr(random() % 4000, random() % (1 << random() % 12));
      std::string packed(text.size() + 100, 0);
      packed.resize(
          format.second(compressor.get(), text.data(), text.size(), packed.data(), packed.size()));
      if (random() % 4 == 0) packed[packed.size() - 1 - random() % 8] ^= 1;
      const size_t start = random() % 3;
      return heap.tuple(start, start + packed.size() + random() % 4 - 1,
                        std::string(start, 'x') + packed);
    });
  }
}

Noun some_plot(Heap& heap, int depth) {
  if (depth > 0 && random() % 3 == 0)
    return heap.cell(some_plot(heap, depth - 1), some_plot(heap, depth - 1));
  std::vector<Noun> fields(random() % 5);
  for (Noun& field : fields) {
    const Noun atom = some_atom(heap, 70);
    const Noun slice = heap.tuple(heap.tuple(random() % 9, random() % 70), atom);
    const Noun choices[] = {atom, heap.tuple(random() % 20, atom),
                            heap.cell(heap.tuple("c", 0), slice),
                            heap.cell(heap.tuple("m", 0), slice)};
    field = depth > 0 && random() % 5 == 0
                ? heap.cell(heap.tuple("s", 0), some_plot(heap, depth - 1))
                : choices[random() % std::size(choices)];
  }
  return heap.tuple(random() % 7, heap.list(fields));
}

TEST_CASE("a recent kernel's jets pass their probes, and agree with its Hoon") {
  const auto pill = cached_input("ivory-140.pill");
  const auto kernel = cached_input("arvo-409");
  if (!pill || !kernel) return;
  Library library(*pill, {.use_known_identities = false});
  library.rebuild(read_file(*kernel / "sys/hoon.hoon"));
  library.add_zuse(*kernel);
  library.adopt(read_file(source_path("tests/jets/streams.hoon")));
  // Compiled code makes this first call, whose probes need the library that zlib imports.
  CHECK(library.evaluate("(mole |.((decompress-zlib 0 1 0)))").is_zero());
  // +mole, +mule and +crc32 each have an older label too.
  CHECK(bind_all(library) == all_jets().size() - 3);
  compare_auras(library);
  compare_json(library);
  compare_ames_ciphers(library);
  compare_inflation(library);
  for (const char* name : {"plot/fax", "plot/met"}) {
    compare(library, name, 500, [&] { return some_plot(library.heap, 3); });
  }
  compare(library, "ed/point-neg", 60, [&] {
    return library.heap.cord(std::string(1, static_cast<char>(random() % 4)) + std::string(30, 0) +
                             static_cast<char>(random() % 2 == 0 ? 0x80 : random() % 2));
  });
  compare_near_probes(library);
  refuse_impostors(library);

  // The rollup has a library of its own, under the root a50.
  const Root tiny(library.heap, library.evaluate(read_file(*kernel / "lib/tiny.hoon")));
  size_t tiny_count = 0;
  for (const Registration* gate : library.registry.all()) {
    if (gate->claimed == nullptr || gate->parent_axis != 7 ||
        gate->parent != library.registry.find(*tiny)) {
      continue;
    }
    const Noun core = library.heap.tuple(gate->battery, 0, *tiny);
    CHECK_MESSAGE(library.registry.bind(*gate, core) == gate->claimed, gate->name);
    ++tiny_count;
  }
  CHECK(tiny_count >= 30);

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
