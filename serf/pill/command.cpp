// `king pill`.
#include <fmt/core.h>

#include <filesystem>

#include "common/command.hpp"
#include "common/error.hpp"
#include "serf/pill/describe.hpp"
#include "serf/pill/make.hpp"

namespace fief {
namespace {

constexpr auto examples = R"(Examples:
  king pill urbit/pkg/arvo -o brass.pill -B older.pill     make a pill that boots a ship
  king pill urbit/pkg/arvo -o ivory.pill --ivory           make a pill for `king eval -J`
  king pill brass.pill                                     describe a pill, running none of it)";

int run_pill(Arguments& arguments) {
  PillRecipe recipe;
  arguments.required("SOURCE", &recipe.arvo, "Arvo's source folder, or a pill to describe");
  arguments.option("-o,--output", "FILE", &recipe.output, "The pill to write");
  arguments.option("-B,--bootstrap", "PILL", &recipe.older_pill,
                   "Any pill, for its compiler (default: ~/.cache/fief/ivory-140.pill)");
  arguments.flag("--ivory", recipe.is_ivory, "Make an ivory pill, not a brass one");
  arguments.option("--desk", "[NAME=]FOLDER", &recipe.desks, "Add a desk; may be repeated");
  arguments.flag("--cache", recipe.has_cache,
                 "Make a %cash pill, which is larger and boots sooner");
  arguments.footer(examples);
  arguments.parse();

  const bool asks_to_make = !recipe.output.empty() || !recipe.older_pill.empty() ||
                            recipe.is_ivory || recipe.has_cache || !recipe.desks.empty();
  if (!asks_to_make && !std::filesystem::is_directory(recipe.arvo)) {
    fmt::print("{}", describe_pill(recipe.arvo));
    return EXIT_SUCCESS;
  }
  if (recipe.output.empty()) throw Error("name the pill to write: -o FILE");
  if (recipe.is_ivory && (recipe.has_cache || !recipe.desks.empty())) {
    throw Error("an ivory pill has neither desks nor a cache; leave out --ivory, or those flags");
  }
  make_pill(recipe);
  return EXIT_SUCCESS;
}

const Command pill{"pill", "Make a pill from source, or describe one", run_pill};

}  // namespace
}  // namespace fief
