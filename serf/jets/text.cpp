// Cords, lines and the scrambling of ships' names.
#include "common/aura.hpp"
#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"

namespace fief::jets {

void add_text(JetList& jets) {
  jets.add("one/two/tri/qua/trip", one_argument, "0 'a' 'more than eight bytes' 6422625",
           [](Heap& heap, Atom cord) { return split(heap, cord, 8); });

  // The Hoon gives an empty last line after a final newline, which no ship has ever seen.
  jets.add("one/two/tri/qua/pen/hex/leer", one_argument, "'a' 6425185 1644825185 24842",
           [](Heap& heap, Atom cord) {
             const AtomView view(cord);
             ListBuilder lines(heap);
             for (std::string_view rest = view.bytes(); !rest.empty();) {
               const std::string_view line = rest.substr(0, rest.find('\n'));
               lines.add(heap.cord(line));
               rest.remove_prefix(std::min(line.size() + 1, rest.size()));
             }
             return lines.finish();
           });

  constexpr std::string_view ships = "0 65535 65536 4294967295 4295032839 18446744073709551616";
  jets.add("one/two/tri/ob/fein", one_argument, ships, [](Heap& heap, Atom ship) -> Noun {
    const std::optional<uint64_t> number = to_u64(ship);
    return number ? heap.atom(scramble_ship(*number)) : ship;
  });
  jets.add("one/two/tri/ob/fynd", one_argument, ships, [](Heap& heap, Atom name) -> Noun {
    const std::optional<uint64_t> number = to_u64(name);
    return number ? heap.atom(unscramble_ship(*number)) : name;
  });
}

}  // namespace fief::jets
