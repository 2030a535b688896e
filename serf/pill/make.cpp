#include "serf/pill/make.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/aura.hpp"
#include "common/error.hpp"
#include "common/file.hpp"
#include "common/jam.hpp"
#include "serf/kernel.hpp"
#include "serf/pill/compiler.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

struct Desk {
  std::string name;
  DeskSource source;
};

bool is_term(const std::string& text) {
  return text.find_first_of("abcdefghijklmnopqrstuvwxyz") == 0 &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
}

Desk read_desk(const std::string& argument) {
  const size_t sign = fs::is_directory(argument) ? std::string::npos : argument.find('=');
  const bool is_named = sign != std::string::npos;
  const fs::path folder = is_named ? argument.substr(sign + 1) : argument;
  std::string name =
      is_named ? argument.substr(0, sign)
               : (fs::absolute(folder) / "").lexically_normal().parent_path().filename().string();
  if (name.starts_with('%')) name.erase(0, 1);
  if (!is_term(name)) {
    throw Error(
        fmt::format("'{}' is not a desk's name; give one of a-z, 0-9 and -, as --desk NAME={}",
                    name, folder.string()));
  }
  return {name, DeskSource(folder)};
}

// %base is last, as Clay needs.
std::vector<Desk> read_desks(const PillRecipe& recipe) {
  std::vector<Desk> desks;
  for (const std::string& argument : recipe.desks) desks.push_back(read_desk(argument));
  desks.push_back({"base", DeskSource(recipe.arvo)});
  for (const Desk& desk : desks) {
    if (std::ranges::count(desks, desk.name, &Desk::name) > 1) {
      throw Error(
          fmt::format("two desks are called %{}; rename one with --desk NAME=FOLDER", desk.name));
    }
  }
  return desks;
}

// Gives Arvo source files, each under its path less the mark.
Noun what_ovum(Heap& heap, const std::vector<SourceFile>& files) {
  std::vector<Noun> items;
  for (SourceFile file : files) {
    if (file.mark() != "hoon") continue;
    file.path.pop_back();
    items.push_back(heap.tuple(file.path_noun(heap), "hoon", file.bytes));
  }
  return arvo_ovum(heap, heap.cell("what"_tas, heap.list(items)));
}

// A desk's first commit. Moves nouns.
Noun park_ovum(Engine& engine, Compiler& compiler, const Desk& desk) {
  Heap& heap = engine.heap;
  const Noun to_map = compiler.evaluate("|=(a=(list [* *]) (malt a))");
  std::vector<Noun> pages;
  for (const SourceFile& file : desk.source.files()) {
    const Noun page = file.mark() == "hoon" ? heap.tuple("hoon", file.bytes)
                                            : heap.tuple("mime", file.mime(heap));
    pages.push_back(heap.tuple(file.path_noun(heap), 0, page));
  }
  const Noun files =
      compiler.require(engine.machine.slam(to_map, heap.list(pages)), "listing a desk");
  return heap.tuple(heap.tuple("c", "sync", 0), "park", desk.name, heap.tuple(0, 0, files), 0, 0);
}

Pill brass_pill(Engine& engine, Compiler& compiler, const std::vector<Desk>& desks) {
  Heap& heap = engine.heap;
  const DeskSource& base = desks.back().source;
  const SourceFile& hoon = base.hoon_file("sys", "hoon");
  const SourceFile& arvo = base.hoon_file("sys", "arvo");
  const Root hoon_formula(heap, compiler.formula());
  std::vector<Root> parks;
  parks.reserve(desks.size());
  for (const Desk& desk : desks) parks.emplace_back(heap, park_ovum(engine, compiler, desk));
  compiler.add(arvo);
  const Noun lifecycle = compiler.evaluate("[aeon:eden:part boot:eden:part]");

  Pill pill;
  pill.name = "brass"_tas;
  pill.boot = {lifecycle.head(), lifecycle.tail(), *hoon_formula, heap.cord(hoon.bytes),
               heap.cord(arvo.bytes)};
  pill.kernel = {what_ovum(heap, {hoon, arvo}), what_ovum(heap, base.files())};
  for (const Root& park : parks) pill.user.push_back(*park);
  // An essential desk holds up a kernel upgrade until it is ready. Older Clays have no such task.
  if (base.hoon_file("sys", "lull").bytes.find("[%esse ") != std::string::npos) {
    for (const Desk& desk : std::span(desks).first(desks.size() - 1)) {
      pill.user.push_back(
          heap.tuple(heap.tuple("c", "essential", desk.name, 0), "esse", desk.name, 0));
    }
  }
  return pill;
}

// One event, which makes the library that Vere's king uses.
Pill ivory_pill(Compiler& compiler, const DeskSource& base) {
  for (const char* name : {"arvo", "lull", "zuse"}) compiler.add(base.hoon_file("sys", name));
  for (const char* name : {"ethereum", "azimuth"}) compiler.add(base.hoon_file("lib", name), name);
  compiler.add(base.hoon_file("lib", "vere"));
  Pill pill;
  pill.is_ivory = true;
  pill.boot = {compiler.formula()};
  return pill;
}

// Boots a ship that goes nowhere, and keeps the persistent memos that this makes.
Noun with_cache(Engine& engine, Compiler& compiler, const Pill& pill) {
  Heap& heap = engine.heap;
  const Root body(heap, pill.to_noun(heap).tail());
  std::vector<Noun> ova{kelvins_ovum(heap, "pill", kelvins_of(pill.user).value_or(newest_kelvins)),
                        arvo_ovum(heap, heap.tuple("whom", 0)),
                        arvo_ovum(heap, heap.tuple("wack", 0))};
  ova.insert(ova.end(), pill.kernel.begin(), pill.kernel.end());
  ova.push_back(fake_ship_ovum(heap, {}));
  ova.insert(ova.end(), pill.user.begin(), pill.user.end());
  std::vector<Noun> events = pill.boot;
  for (const Noun ovum : ova) events.push_back(heap.cell(date_atom(heap, to_date(Time())), ovum));

  fmt::print(stderr, "pill: booting it, to fill its cache\n");
  constexpr std::string_view what = "booting the new pill";
  const Noun outcome =
      compiler.require(engine.machine.mice(heap.list(events), lifecycle_formula(heap)), what);
  if (const Noun tone = outcome.head(); !tone.head().is_zero())
    compiler.require({"exit"_tas, tone.tail()}, what);
  return heap.tuple("cash", *body, outcome.tail());
}

}  // namespace

void make_pill(const PillRecipe& recipe) {
  const std::vector<Desk> desks = read_desks(recipe);
  const DeskSource& base = desks.back().source;
  for (const char* name : {"hoon", "arvo", "lull", "zuse"})
    std::ignore = base.hoon_file("sys", name);
  const std::string older =
      recipe.older_pill.empty() ? default_ivory("making a pill", "-B") : recipe.older_pill;
  if (fs::is_directory(recipe.output)) {
    throw Error(recipe.output + " is a folder; name the file to write");
  }
  DraftFile output(recipe.output);
  for (const Desk& desk : desks) {
    if (recipe.is_ivory) break;
    for (const std::string& line : desk.source.omissions()) fmt::print(stderr, "pill: {}\n", line);
  }

  Engine engine({});
  Compiler compiler(engine, Pill::read(engine.heap, read_file(older), older));
  compiler.bootstrap(base.hoon_file("sys", "hoon"));
  const Pill pill =
      recipe.is_ivory ? ivory_pill(compiler, base) : brass_pill(engine, compiler, desks);
  const std::string bytes =
      jam(recipe.has_cache ? with_cache(engine, compiler, pill) : pill.to_noun(engine.heap));
  output.file().write(bytes);
  output.commit();
  fmt::print(stderr, "pill: wrote {} ({} bytes)\n", recipe.output, format_ud(bytes.size()));
}

}  // namespace fief
