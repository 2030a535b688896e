// Prints serf/jets/known_claims.inc: the jets that pass their probes in the kernels named.
//
//   known_claims PILL... [KERNEL-FOLDER...]
//
// Each folder's sys/hoon.hoon is built by the compiler before it, and then by itself, as a ship
// does.
#include <cinttypes>
#include <cstdio>
#include <memory>
#include <set>

#include "common/error.hpp"
#include "common/file.hpp"
#include "serf/jets/identity.hpp"
#include "tests/jets/library.hpp"

namespace fief {
namespace {

void probe_all(test::Library& library, const char* name, std::set<Identity>& claims) {
  for (const Jet& jet : all_jets()) {
    const Noun core = library.example(jet);
    if (core.is_zero()) {
      std::fprintf(stderr, "%s: has no %s\n", name, jet.label.c_str());
    } else if (const Registration& found = *library.registry.find(core);
               library.registry.bind(found, core) == nullptr) {
      std::fprintf(stderr, "%s: %s FAILS its probes\n", name, jet.label.c_str());
    } else {
      claims.insert(test::claim_of(found));
    }
  }
}

void print_claims(std::span<char*> paths) {
  std::set<Identity> claims;
  std::unique_ptr<test::Library> library;
  for (const char* name : paths) {
    const std::filesystem::path path = name;
    if (std::filesystem::is_directory(path)) {
      if (!library) throw Error("a pill must come first, to compile " + path.string());
      const std::string source = read_file(path / "sys/hoon.hoon");
      library->rebuild(source);
      library->rebuild(source);
      library->add_zuse(path);
    } else {
      library = std::make_unique<test::Library>(path, Registry::Options{false});
    }
    probe_all(*library, name, claims);
  }
  std::puts("// Made by tests/jets/known_claims.cpp; docs/jets.md says how.");
  for (const Identity& claim : claims) {
    std::printf("{0x%016" PRIx64 ", 0x%016" PRIx64 "},\n", claim.high, claim.low);
  }
}

}  // namespace
}  // namespace fief

int main(int count, char** arguments) {
  try {
    fief::print_claims({arguments + 1, arguments + count});
  } catch (const fief::Error& error) {
    std::fprintf(stderr, "known_claims: %s\n", error.what());
    return 1;
  }
}
