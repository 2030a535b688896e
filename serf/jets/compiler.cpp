// The Hoon compiler's caches, and virtualization. The Nock compiler implements all but +fitz.
#include "serf/jets/define.hpp"

namespace fief::jets {
namespace {

// Each key has, from the `ut` core at `compiler`, its strictness, subject type and battery.
Jet& add_cache(JetList& jets, std::string_view label, Axes arguments, uint64_t compiler = 7,
               JetKind kind = JetKind::cache) {
  std::vector<uint64_t> axes = {peg(compiler, 59), peg(compiler, 6), peg(compiler, 2)};
  axes.insert(axes.end(), arguments);
  return jets.add(
      {.label = std::string(label), .axes = std::move(axes), .kind = kind, .is_costly = true});
}

void add_caches(JetList& jets) {
  add_cache(jets, "one/two/tri/qua/pen/ut/crop", one_argument);
  add_cache(jets, "one/two/tri/qua/pen/ut/fish", one_argument);
  add_cache(jets, "one/two/tri/qua/pen/ut/fuse", one_argument);
  add_cache(jets, "one/two/tri/qua/pen/ut/redo", one_argument).oldest_kelvin = 137;
  add_cache(jets, "one/two/tri/qua/pen/ut/rest", one_argument);
  add_cache(jets, "one/two/tri/qua/pen/ut/mint", two_arguments);
  add_cache(jets, "one/two/tri/qua/pen/ut/mull", three_arguments);

  constexpr uint64_t nest_in = 3;
  constexpr uint64_t nest = peg(nest_in, 7);
  add_cache(jets, "one/two/tri/qua/pen/ut/nest/nest-in/nest-dext",
            {peg(nest, 13), peg(nest_in, 12), peg(nest_in, 26)}, peg(nest, 7), JetKind::nest_cache);
}

void add_virtualization(JetList& jets) {
  jets.add({.label = "one/two/tri/qua/mink",
            .axes = {24, 25, 13},
            .kind = JetKind::mink,
            .probes = "[[4 5] [4 0 3] [[1 0] 0 0] 0 6] [7 [0 2] [[1 0] 0 0] 2 0] "
                      "[7 [12 [1 1] 1 9] [[1 0] 0 0] 1 9] [7 [12 [1 1] 1 9] [[1 0 0 8] 0 0] 0 8]"});
  jets.add({.label = "one/two/tri/qua/pen/hex/non/mice",
            .axes = {12, 13},
            .kind = JetKind::mice,
            .probes = "[[4 5] [4 0 3] [0 6] 0] [7 [0 2] [2 0] 0] "
                      "[7 [11 [%memo 1 0 0] 4 0 1] [0 8] [[7 4 0 1] 8] 0 0]"});

  const auto add_hook = [&jets](std::string_view label, std::string_view hook,
                                std::string_view probes) {
    jets.add({.label = std::string(label),
              .axes = {6},
              .kind = JetKind::hook,
              .hook = hook,
              .probes = std::string(probes)});
  };
  constexpr std::string_view traps = "[[[1 5] 0] 0 5] [[[4 0 3] 8] 0 9]";
  add_hook("one/two/tri/qua/mole", "mure", traps);
  add_hook("one/two/tri/qua/mule", "mute", traps);
  add_hook("one/two/tri/qua/vi/mole", "mure", traps);
  add_hook("one/two/tri/qua/vi/mule", "mute", traps);
}

// The Hoon of +stir, and so of +star and +plus, parses its first item a second time, as the default
// sample of a gate. On nested input that takes exponential time.
void add_parsers(JetList& jets) {
  // The rule takes any one character, and the items are gathered in a list.
  const std::string gates =
      "[[0 6] 0 0] [[6 [3 0 13] [[0 12] [1 0] [0 26] [0 12] 0 27] [0 12] 1 0] 0 0]";
  jets.add({.label = "one/two/tri/qua/stir/fun",
            .axes = {6, 60, 122, 123},
            .kind = JetKind::pruned,
            .dead_formula = "[8 [0 251] 9 2 10 [6 0 30] 0 2]",
            .probes = "[[[1 1] 7 8 0] 0 " + gates + " [1 1] 0 [7 8 0] [1 1] 0] [[[1 2] 0] 5 " +
                      gates + " [1 2] 0 5 [1 2] 0]"});
}

// Takes the size letter off an aura, and gives it, or 0 if there is none.
char take_size(std::string_view& aura) {
  if (aura.empty() || aura.back() < 'A' || aura.back() > 'Z') return 0;
  const char size = aura.back();
  aura.remove_suffix(1);
  return size;
}

}  // namespace

void add_compiler(JetList& jets) {
  add_caches(jets);
  add_virtualization(jets);
  add_parsers(jets);

  // Hoon 140 compares the sizes where it means the names, so the probes stay where both agree.
  jets.add("one/two/tri/qua/pen/fitz", two_arguments,
           "[0 0] [%ud 0] [0 %ud] [%u %ud] [%tas %t] [17525 17525] [17525 17781] [68 69]",
           [](Heap&, Atom yaz, Atom wix) {
             const AtomView left(yaz);
             const AtomView right(wix);
             std::string_view wanted = left.bytes();
             std::string_view given = right.bytes();
             const char wanted_size = take_size(wanted);
             const char given_size = take_size(given);
             return Noun::loobean((wanted_size == 0 || given_size <= wanted_size) &&
                                  (wanted.starts_with(given) || given.starts_with(wanted)));
           })
      .departure = "auras of different names meet, before hoon 138";
}

}  // namespace fief::jets
