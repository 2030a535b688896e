#include "serf/reply_limit.hpp"

#include "common/shares.hpp"
#include "common/work_stack.hpp"
#include "serf/census.hpp"

namespace fief {
namespace {

// About what can be walked in the time that it takes to set up a census.
constexpr size_t max_plain_steps = 16384;

struct Tally {
  bool add(Noun indirect) {
    cells += indirect.is_cell() ? 1 : 0;
    bytes += byte_size(indirect);
    return cells <= max_cells && bytes <= max_bytes;
  }

  size_t max_cells = max_message_cells();
  size_t max_bytes = max_reply_bytes();
  size_t cells = 0;
  size_t bytes = 0;
};

// Counts a part as often as it occurs, and gives up on a noun of many.
bool fits_as_tree(Noun noun) {
  Tally tally;
  WorkStack<Noun> parts;
  parts.push(noun);
  for (size_t step = 0; step < max_plain_steps && !parts.empty(); ++step) {
    noun = parts.pop();
    if (!noun.is_direct() && !tally.add(noun)) return false;
    if (noun.is_atom()) continue;
    parts.push(noun.tail());
    parts.push(noun.head());
  }
  return parts.empty();
}

}  // namespace

bool fits_in_reply(Noun noun, const std::filesystem::path& scratch_folder) {
  if (fits_as_tree(noun)) return true;
  struct Overflow {};
  try {
    Census(scratch_folder).walk(noun, [tally = Tally()](Noun met) mutable {
      if (!tally.add(met)) throw Overflow{};
    });
  } catch (const Overflow&) {
    return false;
  }
  return true;
}

}  // namespace fief
