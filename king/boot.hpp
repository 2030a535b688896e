// What the king tells a kernel about itself and the ship: at the first boot, and at every start.
#pragma once

#include <string>
#include <vector>

#include "common/command.hpp"
#include "common/heap.hpp"
#include "common/pill.hpp"
#include "king/segment.hpp"

namespace fief {

struct BootOptions {
  void declare(Arguments& arguments);
  // Without one, the starter kernel is booted.
  [[nodiscard]] bool has_pill() const { return !pill_file.empty() || !pill_url.empty(); }
  // Whether there is anything to add to the pill.
  [[nodiscard]] bool has_extras() const {
    return !base_folder.empty() || !prop_files.empty() || !prop_urls.empty() || !prop_names.empty();
  }

  std::string pill_file;
  std::string pill_url;
  std::string base_folder;
  std::vector<std::string> prop_files;
  std::vector<std::string> prop_urls;
  std::vector<std::string> prop_names;
};

// The first events of a fake ship. `other_serf` is the serf's executable, unless it is our own.
// Throws an Error, naming the pill, if it is not one or that serf could not run it.
Batch boot_sequence(Heap& heap, const BootOptions& options, Noun ship, bool is_verbose,
                    const std::string& other_serf = {});

// A knot that differs from one start to the next.
std::string instance_knot();

// Ova for Arvo itself.
// `serf_hoon` is the Hoon kelvin in the serf's %ripe.
Noun version_ovum(Heap& heap, uint64_t serf_hoon = newest_kelvins.hoon());
Noun entropy_ovum(Heap& heap);
Noun verbosity_ovum(Heap& heap, bool is_verbose);

}  // namespace fief
