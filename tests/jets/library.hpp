// A real Hoon library, loaded on a machine of its own.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "common/heap.hpp"
#include "serf/jets/identity.hpp"
#include "serf/jets/registry.hpp"
#include "serf/nock/machine.hpp"

namespace fief::test {

// What known_claims.inc lists for a registration that claims a jet.
Identity claim_of(const Registration& core);

// Each call throws Error if the Nock that it runs crashes.
class Library {
 public:
  // Takes an ivory pill, which has zuse, or a brass pill, whose compiler alone is loaded.
  Library(const std::filesystem::path& pill, Registry::Options options);

  // Compiles hoon.hoon, and from then on uses the result.
  void rebuild(std::string_view hoon_source);
  // Compiles Arvo, lull and zuse from a kernel's folder, and adds them to the library.
  void add_zuse(const std::filesystem::path& folder);
  // Makes the product of some Hoon the library. Requires a `rebuild` first.
  void adopt(std::string_view hoon);

  Noun evaluate(std::string_view hoon);
  // A core that has the jet's label, or 0 if this library has none.
  Noun example(const Jet& jet);

  Heap heap;
  Registry registry;
  Machine machine{heap, registry};

 private:
  // [type formula], from the compiler.
  Noun compile(std::string_view hoon);

  Root ride_{heap};
  Root type_{heap};
  Root subject_{heap};
  Root wish_{heap};  // Stands in for the other three until a compiler is built.
};

}  // namespace fief::test
