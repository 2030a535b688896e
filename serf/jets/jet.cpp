#include "serf/jets/jet.hpp"

#include <algorithm>

#include "common/noun_text.hpp"
#include "serf/jets/define.hpp"

namespace fief {

const std::vector<Jet>& all_jets() {
  static const std::vector<Jet> sorted = [] {
    jets::JetList list;
    jets::add_arithmetic(list);
    jets::add_bits(list);
    jets::add_nouns(list);
    jets::add_compiler(list);
    jets::add_text(list);
    jets::add_json(list);
    jets::add_hashes(list);
    jets::add_digests(list);
    jets::add_chacha(list);
    jets::add_blake3(list);
    jets::add_aes(list);
    jets::add_argon2(list);
    jets::add_secp256k1(list);
    jets::add_diff(list);
    jets::add_plot(list);
    jets::add_streams(list);
    jets::add_zlib(list);
    jets::add_ed25519(list);
    jets::add_floats(list);
    jets::add_rounding(list);
    std::vector<Jet> all = list.take();
    std::ranges::sort(all, {}, &Jet::label);
    return all;
  }();
  return sorted;
}

std::vector<Noun> probes_of(Heap& heap, const Jet& jet) {
  if (jet.probes.empty()) return {};
  return to_items(parse_noun(heap, "[" + jet.probes + " 0]")).value();
}

const Jet* find_jet(std::string_view label) {
  const auto found = std::ranges::lower_bound(all_jets(), label, {}, &Jet::label);
  return found != all_jets().end() && found->label == label ? &*found : nullptr;
}

}  // namespace fief
