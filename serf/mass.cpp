#include "serf/mass.hpp"

#include <utility>

#include "serf/census.hpp"

namespace fief {
namespace {

constexpr size_t max_depth = 32;
constexpr size_t max_lines = 100'000;

}  // namespace

std::vector<MassLine> weigh_mass(Noun mass, const std::filesystem::path& scratch_folder) {
  struct Branch {
    size_t line;
    Noun rest;
  };
  std::vector<Branch> branches;
  std::vector<MassLine> lines;
  Census census(scratch_folder);
  for (size_t step = 0; step < max_lines; ++step) {
    Noun name;
    Noun is_leaf;
    Noun content;
    if (unpack(mass, name, is_leaf, content) && name.is_atom()) {
      const uint64_t bytes = is_leaf.is_zero() ? census.measure(content) : 0;
      for (const Branch& branch : branches) lines[branch.line].bytes += bytes;
      lines.push_back({branches.size(), *to_text(name), bytes});
      if (!is_leaf.is_zero() && branches.size() < max_depth) {
        branches.push_back({lines.size() - 1, content});
      }
    }
    while (!branches.empty() && !unpack(branches.back().rest, mass, branches.back().rest)) {
      branches.pop_back();
    }
    if (branches.empty()) break;
  }
  return lines;
}

Noun to_quac(Heap& heap, const std::vector<MassLine>& lines) {
  Noun lists[max_depth + 2];  // At each depth, the nodes that have yet to meet their parent.
  for (size_t i = lines.size(); i-- > 0;) {
    const auto& [depth, name, bytes] = lines[i];
    const Noun node = heap.tuple(name, bytes, std::exchange(lists[depth + 1], {}));
    lists[depth] = heap.cell(node, lists[depth]);
  }
  return lists[0];
}

}  // namespace fief
