// Memory reports, from the tree of named nouns that the kernel gives for `|mass`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "common/heap.hpp"

namespace fief {

struct MassLine {
  size_t depth;
  std::string name;
  uint64_t bytes;  // With those of the deeper lines that follow. Shared parts count once.
};

// A mass is [name 0 noun] or [name 1 list(mass)]. Parts of any other shape are left out.
std::vector<MassLine> weigh_mass(Noun mass, const std::filesystem::path& scratch_folder);

// list([name bytes list(...)]), for a %quac.
Noun to_quac(Heap& heap, const std::vector<MassLine>& lines);

}  // namespace fief
