// How a jet is written: label, axes, probes and body, in one call.
//
//   jets.add("one/div", two_arguments, "[7 2] [1 0]", [](Heap& heap, Atom a, Atom b) { ... });
//
// The body's parameter types give the shape that it takes. Any other sample runs the Hoon.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "serf/jets/jet.hpp"

namespace fief::jets {

using Axes = std::initializer_list<uint64_t>;
inline constexpr Axes one_argument = {6};
inline constexpr Axes two_arguments = {12, 13};
inline constexpr Axes three_arguments = {12, 26, 27};

struct Any : Noun {
  static bool fits(Noun /*noun*/) { return true; }
  explicit Any(Noun noun) : Noun(noun) {}
};

struct Atom : Noun {
  static bool fits(Noun noun) { return noun.is_atom(); }
  explicit Atom(Noun noun) : Noun(noun) {}
};

// More than any atom has of anything, yet small enough to add to itself.
inline constexpr uint64_t endless = uint64_t{1} << 60;

// An atom that is a length or an offset, capped at `endless`.
struct Count {
  static bool fits(Noun noun) { return noun.is_atom(); }
  explicit Count(Noun noun) : value(noun.is_direct() ? std::min(noun.value(), endless) : endless) {}

  uint64_t value;
};

class JetList {
 public:
  template <typename Body>
  Jet& add(std::string_view label, Axes axes, std::string_view probes, Body /*body*/) {
    return add({.label = std::string(label),
                .axes = axes,
                .run = adapt<Body>(&Body::operator()),
                .probes = std::string(probes)});
  }

  template <typename Body>
  void add(std::string_view label, Intrinsic intrinsic, Axes axes, std::string_view probes,
           Body body) {
    add(label, axes, probes, body).intrinsic = intrinsic;
  }

  Jet& add(Jet jet) { return jets_.emplace_back(std::move(jet)); }
  std::vector<Jet> take() { return std::move(jets_); }

 private:
  template <typename Body, typename... Parameters, size_t... Index>
  static JetResult call(Heap& heap, const Noun* arguments, std::index_sequence<Index...> /*all*/) {
    if (!(Parameters::fits(arguments[Index]) && ...)) return JetResult::decline();
    return Body{}(heap, Parameters(arguments[Index])...);
  }

  template <typename Body, typename Result, typename... Parameters>
  static JetFunction adapt(Result (Body::* /*body*/)(Heap&, Parameters...) const) {
    return [](Heap& heap, const Noun* arguments) {
      return call<Body, Parameters...>(heap, arguments, std::index_sequence_for<Parameters...>{});
    };
  }

  std::vector<Jet> jets_;
};

// One for each file of jets.
void add_arithmetic(JetList& jets);
void add_bits(JetList& jets);
void add_nouns(JetList& jets);
void add_compiler(JetList& jets);
void add_text(JetList& jets);
void add_json(JetList& jets);
void add_hashes(JetList& jets);
void add_digests(JetList& jets);
void add_chacha(JetList& jets);
void add_blake3(JetList& jets);
void add_aes(JetList& jets);
void add_argon2(JetList& jets);
void add_secp256k1(JetList& jets);
void add_diff(JetList& jets);
void add_plot(JetList& jets);
void add_streams(JetList& jets);
void add_zlib(JetList& jets);
void add_ed25519(JetList& jets);
void add_floats(JetList& jets);
void add_rounding(JetList& jets);

}  // namespace fief::jets
