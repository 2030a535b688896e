#include "serf/profile/arm_names.hpp"

#include <algorithm>
#include <vector>

#include "common/formula.hpp"
#include "common/mug.hpp"
#include "common/work_stack.hpp"

namespace fief {
namespace {

// Shared parts are visited again, so a noun that is no library could take for ever.
constexpr int64_t max_steps = 50'000'000;

// An entry of a Hoon map, and then the part of a battery that is compiled from it.
struct Entry {
  Noun key;
  Noun value;
  Noun compiled = {};
};
using Entries = std::vector<Entry>;

struct Chapter {
  Noun name;
  Entries arms;
};
using CoreSyntax = std::vector<Chapter>;

struct Arm {
  std::string name;
  Noun syntax;
  Noun formula;
};

// A map is a treap on its keys' mugs, and compiles to [entry left right] less its empty branches.
// False if `compiled` has not that shape.
bool lay_out(Entries& entries, Noun compiled) {
  std::ranges::sort(entries, {}, [](const Entry& entry) { return mug(entry.key); });
  std::vector<std::pair<std::span<Entry>, Noun>> pending{{entries, compiled}};
  while (!pending.empty()) {
    const auto [range, part] = pending.back();
    pending.pop_back();
    if (range.empty()) continue;
    const auto top = std::ranges::min_element(
        range, {}, [](const Entry& entry) { return mug_of_mug(mug(entry.key)); });
    const std::span left(range.begin(), top);
    const std::span right(top + 1, range.end());
    top->compiled = part;
    Noun rest;
    if (range.size() > 1 && !unpack(part, top->compiled, rest)) return false;
    if (top->compiled.is_atom()) return false;
    const bool has_both = !left.empty() && !right.empty();
    if (has_both && rest.is_atom()) return false;
    pending.emplace_back(left, has_both ? rest.head() : rest);
    pending.emplace_back(right, has_both ? rest.tail() : rest);
  }
  return true;
}

// The compiler folds whole cores into constants too, and those end in an atom.
bool is_code(Noun noun) {
  while (noun.is_cell() && noun.head().is_cell()) noun = noun.tail();
  return noun.is_cell() && (noun.head().is_zero() || Formula(noun).kind != Formula::Kind::crash);
}

// The arms of a core, or none if `battery` is not what it compiles to.
Entries match(CoreSyntax& core, Noun battery) {
  Entries chapters;
  for (size_t i = 0; i < core.size(); ++i) chapters.push_back({core[i].name, Noun::direct(i)});
  if (!lay_out(chapters, battery)) return {};
  Entries all;
  for (const Entry& chapter : chapters) {
    Entries& arms = core[chapter.value.value()].arms;
    if (!lay_out(arms, chapter.compiled)) return {};
    all.insert(all.end(), arms.begin(), arms.end());
  }
  return std::ranges::all_of(all, is_code, &Entry::compiled) ? all : Entries();
}

bool is_map_node(Noun noun) {
  Noun entry, left, right;
  return unpack(noun, entry, left, right) && entry.is_cell() && entry.head().is_atom() &&
         (left.is_zero() || (left.is_cell() && left.head().is_cell()));
}

class Search {
 public:
  explicit Search(ArmNames& names) : names_(names) {}

  void run(Noun vase) {
    if (vase.is_cell()) add_typed_cores(vase.head(), vase.tail());
    while (!arms_.empty()) {
      const Arm arm = std::move(arms_.back());
      arms_.pop_back();
      name_formulas(arm);
    }
  }

 private:
  bool step() { return --steps_left_ > 0; }

  Entries entries_of(Noun map) {
    Entries entries;
    WorkStack<Noun> nodes;
    for (nodes.push(map); !nodes.empty() && step();) {
      const Noun node = nodes.pop();
      if (!is_map_node(node)) continue;
      entries.push_back({node.head().head(), node.head().tail()});
      nodes.push(node.tail().head());
      nodes.push(node.tail().tail());
    }
    return entries;
  }

  CoreSyntax core_of(Noun chapters) {
    CoreSyntax core;
    for (const auto& [name, tome, unused] : entries_of(chapters)) {
      // Up to hoon 136, a chapter's arms come after its documentation.
      core.push_back({name, entries_of(is_map_node(tome) || tome.is_atom() ? tome : tome.tail())});
    }
    return core;
  }

  void add_typed_cores(Noun outer_type, Noun outer_value) {
    std::vector<std::pair<Noun, Noun>> pending{{outer_type, outer_value}};
    while (!pending.empty() && step()) {
      const auto [type, value] = pending.back();
      pending.pop_back();
      Noun tag, first, second;
      if (!unpack(type, tag, first, second) || value.is_atom()) continue;
      if (tag.is("face"_tas) || tag.is("hint"_tas)) {
        pending.emplace_back(second, value);
      } else if (tag.is("cell"_tas)) {
        pending.emplace_back(first, value.head());
        pending.emplace_back(second, value.tail());
      } else if (tag.is("core"_tas)) {
        CoreSyntax core = core_of(slot(second, 15).value_or(Noun()));
        add_arms(match(core, value.head()), "");
        pending.emplace_back(first, value.tail());
      }
    }
  }

  // The cores that an arm's syntax builds, less those within their arms.
  std::vector<CoreSyntax> cores_within(Noun syntax) {
    std::vector<CoreSyntax> cores;
    WorkStack<Noun> parts;
    for (parts.push(syntax); !parts.empty() && step();) {
      const Noun part = parts.pop();
      Noun rune, first, rest;
      if (!unpack(part, rune, first, rest)) {
        if (part.is_cell()) parts.push(part.head());
      } else if (rune.is("brcn"_tas) || rune.is("brpt"_tas)) {
        cores.push_back(core_of(rest));
      } else if (rune.is("brcb"_tas) && rest.is_cell()) {
        cores.push_back(core_of(rest.tail()));
      } else if (rune.is("brkt"_tas)) {
        // |^ puts its body in the chapter %$, as the arm $.
        CoreSyntax& core = cores.emplace_back(core_of(rest));
        auto chapter = std::ranges::find_if(core, [](auto& each) { return each.name.is_zero(); });
        (chapter != core.end() ? *chapter : core.emplace_back()).arms.push_back({Noun(), first});
      } else {
        parts.push(rune);
        parts.push(part.tail());
      }
    }
    return cores;
  }

  void add_arms(const Entries& arms, const std::string& around) {
    for (const auto& [key, syntax, formula] : arms) {
      const std::string own(AtomView(key).bytes());
      const char* const colon = own.empty() || around.empty() ? "" : ":";
      arms_.push_back({own + colon + around, syntax, formula});
    }
  }

  void name(Noun formula, const Arm& arm) {
    const auto found = names_.find(mug(formula));
    if (found != names_.end()) found->second.insert("+" + (arm.name.empty() ? "$" : arm.name));
  }

  void name_formulas(const Arm& arm) {
    std::vector<CoreSyntax> cores = cores_within(arm.syntax);
    name(arm.formula, arm);
    WorkStack<Noun> parts;
    for (parts.push(arm.formula); !parts.empty() && step();) {
      const Formula formula(parts.pop());
      all_parts(formula, [&](Noun inner) {
        parts.push(inner);
        return true;
      });
      if (formula.kind != Formula::Kind::constant || !is_code(formula.first)) continue;

      Entries best;
      for (CoreSyntax& core : cores) {
        if (Entries arms = match(core, formula.first); arms.size() > best.size()) best.swap(arms);
      }
      add_arms(best, arm.name);
      if (!best.empty()) continue;
      // It may be the battery of a gate or a loop, which is one formula.
      name(formula.first, arm);
      parts.push(formula.first);
    }
  }

  ArmNames& names_;
  std::vector<Arm> arms_;
  int64_t steps_left_ = max_steps;
};

}  // namespace

void find_arm_names(Noun vase, ArmNames& names) { Search(names).run(vase); }

}  // namespace fief
