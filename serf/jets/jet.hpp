// What a jet is: native code that stands in for the arm at axis 2 of a core.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/heap.hpp"
#include "common/noun.hpp"

namespace fief {

struct JetResult {
  enum class Kind : uint64_t {
    product,  // `noun` is the arm's product.
    decline,  // Run the arm's Nock instead.
    crash,    // A deterministic crash. Unless it is 0, `noun` is the clue of a %mean frame.
    evil,     // A forgery, for which the Hoon gives ~. The event is dropped, and never logged.
  };

  JetResult(Noun product) : noun(product) {}  // NOLINT(google-explicit-constructor)
  JetResult(Kind kind, Noun noun) : noun(noun), kind(kind) {}
  static JetResult decline() { return {Kind::decline, {}}; }
  static JetResult crash(Noun mean = {}) { return {Kind::crash, mean}; }
  static JetResult evil() { return {Kind::evil, {}}; }

  Noun noun;
  Kind kind = Kind::product;
};

// Takes the nouns at the jet's axes, of any shape. It never collects and never runs Nock, so it
// needs no roots. It throws std::bad_alloc for a product too large to make.
using JetFunction = JetResult (*)(Heap& heap, const Noun* arguments);

enum class JetKind : uint8_t {
  function,    // Calls `run`.
  mink,        // Virtualizes. The axes give the subject, the formula and the scry gate.
  mice,        // As mink with no scry gate, and also gives the persistent memos that were used.
  cache,       // Memoizes the arm's own Nock, keyed on the jet and the nouns at its axes.
  nest_cache,  // The same, but the last two axes are `seg` and `reg`, and are not in the key:
               // it stores only a yes with an empty `reg`, or a no with an empty `seg`.
  hook,        // Calls the gate that the nearest hook named `hook` gives, on the core's sample.
  pruned,      // Runs the arm's own Nock, with 0 for the product of `dead_formula`.
};

// A function that the compiler knows well enough to emit its common case in line.
enum class Intrinsic : uint8_t {
  none,
  add,
  sub,
  mul,
  div,
  mod,
  dec,
  lth,
  lte,
  gth,
  gte,
  con,
  dis,
  mix,
  bex,
  lsh,
  rsh,
  end,
  met,
  cut,
  cap,
  mas,
  peg,
  mug,
  gor,
  mor,
  need,
};

struct Jet {
  static constexpr size_t max_axes = 8;

  std::string label;  // The names below the root: "one/add".
  // Where its arguments are in the core. If one is absent, the Nock runs.
  std::vector<uint64_t> axes;
  JetKind kind = JetKind::function;
  JetFunction run = nullptr;
  Intrinsic intrinsic = Intrinsic::none;
  std::string_view hook = {};
  // In text: a part of the arm whose product is never used, and which cannot crash there.
  std::string_view dead_formula = {};
  // Nouns in text, each a tuple of arguments on which the arm must agree with `run`. For a kind
  // that has no `run`, each tuple ends with the product that the arm must give.
  std::string probes = {};
  // How many of the last axes a probe has no argument for, and leaves as they are.
  size_t unprobed_axes = 0;
  // Its Nock may take too long to probe, so it can also bind on the strength of its ancestors.
  bool is_costly = false;
  // Kelvins count down. Under an older one than this, ships have always run the Nock.
  int oldest_kelvin = 199;
  // Where it differs from some kernel's Hoon on purpose, because ships rely on its answer.
  std::string_view departure = {};
};

// Every jet there is.
const std::vector<Jet>& all_jets();
std::vector<Noun> probes_of(Heap& heap, const Jet& jet);
// The jet of a label, or null.
const Jet* find_jet(std::string_view label);

}  // namespace fief
