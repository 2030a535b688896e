// Where the king shows things to the person who runs it. It exists from start to exit.
#pragma once

#include <cstdint>
#include <string_view>

#include "common/noun.hpp"

namespace fief {

// Nouns and text come from the kernel and its clients, so they may have any shape and any bytes.
class Console {
 public:
  virtual ~Console() = default;

  // One line from the runtime, without its newline.
  virtual void notice(std::string_view line) = 0;
  // Something that the kernel printed.
  virtual void slog(uint32_t priority, Noun tank) = 0;
  // A goof, [mote tang]: its stack trace, then "<source>: bail: %mote".
  virtual void trace(std::string_view source, Noun goof) = 0;
  void trace_all(std::string_view source, Noun goofs) {
    for (; goofs.is_cell(); goofs = goofs.tail()) trace(source, goofs.head());
  }
  // How a long boot or replay is going. Each line supersedes the last; an empty one ends them.
  virtual void progress(std::string_view line) = 0;

  // The serf has begun an event whose wire, after the vane, starts with `cause`; or it has nothing
  // left to do. These come for every event, so they must be cheap.
  virtual void busy(std::string_view cause) = 0;
  virtual void idle() = 0;
};

}  // namespace fief
