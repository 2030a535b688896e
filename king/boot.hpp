// What the king tells a kernel about itself and the ship: at the first boot, and at every start.
#pragma once

#include <string>
#include <string_view>

#include "common/command.hpp"
#include "common/heap.hpp"
#include "king/segment.hpp"

namespace fief {

struct BootOptions {
  void declare(Arguments& arguments);
  // Without one, the starter kernel is booted.
  [[nodiscard]] bool has_pill() const { return !pill_file.empty() || !pill_url.empty(); }

  std::string pill_file;
  std::string pill_url;
};

// The first events of a fake ship. Throws an Error, naming the pill, if it is not one.
Batch boot_sequence(Heap& heap, const BootOptions& options, Noun ship, bool is_verbose);

// A knot that differs from one start to the next.
std::string instance_knot();

// Ova for Arvo itself.
Noun arvo_ovum(Heap& heap, Noun card);
Noun version_ovum(Heap& heap);
Noun entropy_ovum(Heap& heap);
Noun verbosity_ovum(Heap& heap, bool is_verbose);

}  // namespace fief
