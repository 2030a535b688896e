// Whether a core gets the jet that its label claims, and why.
#pragma once

#include <cstdint>

namespace fief {

struct Verdict {
  enum class Kind : uint8_t {
    known,       // Bound: the claim is in the table.
    probed,      // Bound: its Nock agreed on the probes.
    vouched,     // Bound: too costly to probe in full, and its ancestors passed.
    disagrees,   // Refused: on the probe numbered `probe`.
    unfinished,  // Refused: most probes ran out of steps.
    unvouched,   // Refused: too costly to probe in full, and its ancestors did not pass.
    no_room,     // Refused until the next start: a probe ran out of memory.
    probing,
    none,
  };

  [[nodiscard]] bool is_bound() const { return kind <= Kind::vouched; }
  [[nodiscard]] bool is_settled() const { return kind < Kind::probing; }

  Kind kind = Kind::none;
  uint8_t probe = 0;
};

}  // namespace fief
