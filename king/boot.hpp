// What the king tells a kernel about itself and the ship: at the first boot, and at every start.
#pragma once

#include <span>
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
// Throws an Error, naming the pill, if it is not one.
Batch boot_sequence(Heap& heap, const BootOptions& options, Noun ship, bool is_verbose,
                    const std::string& other_serf = {});

// Throws Error if a boot sequence builds a kernel that is too new for a serf. `serf_hoon` is the
// Hoon kelvin in its %ripe.
void require_bootable(std::span<const Noun> events, uint64_t serf_hoon);

// A knot that differs from one start to the next.
std::string instance_knot();

// Ova for Arvo itself.
Noun version_ovum(Heap& heap, uint64_t serf_hoon);
Noun entropy_ovum(Heap& heap);
Noun verbosity_ovum(Heap& heap, bool is_verbose);

}  // namespace fief
