// A Hoon compiler outside any ship, and the library that it has built so far.
#pragma once

#include <string_view>

#include "common/pill.hpp"
#include "serf/engine.hpp"
#include "serf/pill/desk_source.hpp"

namespace fief {

// Each call moves nouns. If its Hoon fails, it prints the trace and throws Error.
class Compiler {
 public:
  // Starts as the compiler in a pill of any kind.
  Compiler(Engine& engine, const Pill& pill);

  // Becomes the compiler in this hoon.hoon, compiled by itself.
  void bootstrap(const SourceFile& hoon);
  // Compiles a file against the library, and makes its product the library. With a `face`, the
  // product goes in front of the library under that name.
  void add(const SourceFile& file, std::string_view face = {});

  // Makes the library from nothing.
  [[nodiscard]] Noun formula() const { return *formula_; }
  // The value of some Hoon against the library.
  Noun evaluate(std::string_view hoon);
  // Gives the product, or reports that `what` failed.
  Noun require(const NockResult& result, std::string_view what);

 private:
  Noun ride(Noun type, std::string_view hoon, std::string_view what);

  Heap& heap_;
  Machine& machine_;
  Root ride_{heap_};  // The gate from [type text] to [type formula].
  Root formula_{heap_};
  Root type_{heap_};
  Root library_{heap_};
};

}  // namespace fief
