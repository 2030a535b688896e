// Drivers turn outside activity into events, and effects into I/O. Loop thread only.
//
// The king's heap collects only between turns of the loop. A Noun is good until the callback in
// which it was made or received returns; hold it in a Root to keep it longer.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "common/heap.hpp"
#include "common/noun.hpp"

namespace fief {

struct Effect {
  Noun wire;  // Without the leading %$.
  Noun tag;   // The card is [tag data].
  Noun data;
};

// What a driver may ask of the running ship. Requests run in the order in which they are made.
// Callbacks come later, from the loop, once every event that they could reveal is durable.
class Ship {
 public:
  // Gets nothing if the event was committed, or else its list of goofs.
  using OnOutcome = std::function<void(std::optional<Noun> goofs)>;
  using OnAnswer = std::function<void(Noun answer)>;

  virtual ~Ship() = default;

  // Queues an event, [[vane wire...] card]. Without a callback, a failure prints its trace.
  virtual void plan(Noun ovum, OnOutcome on_outcome) = 0;
  // Reads the namespace as the ship itself. A crash prints its trace and answers ~.
  virtual void peek(Noun query, OnAnswer on_answer) = 0;
  // Asks the serf about its memory. The topic is %quac or %quic.
  virtual void quiz(Noun topic, OnAnswer on_answer) = 0;
  // Has the serf compact its heap. The way is %pack or %meld.
  virtual void compact(Noun way) = 0;
  // Finishes the requests already made, saves, and exits with this status.
  virtual void shut_down(int status) = 0;

  // Whether the queue is full. A driver that takes outside input then stops reading until its
  // `resume` is called.
  [[nodiscard]] virtual bool is_backed_up() const = 0;
  // Whether the start-up events have all been run.
  [[nodiscard]] virtual bool is_live() const = 0;
  [[nodiscard]] virtual uint64_t last_event() const = 0;
};

class Driver {
 public:
  virtual ~Driver() = default;

  // Called once the log has been replayed. The ship is live when the events planned here have run.
  virtual void start(Ship& ship) = 0;
  // Called once the effect's event is durable. False if the effect is not this driver's.
  virtual bool apply(const Effect& effect) = 0;
  // The ship is no longer backed up.
  virtual void resume() {}
  // Ctrl-C, after `start`. The king has already interrupted the running event.
  virtual void interrupt() {}
  // The ship is shutting down and ignores new requests. Effects and callbacks may still come.
  virtual void stop() {}
  // Whether output is still on its way. The king waits a moment for it before it exits.
  [[nodiscard]] virtual bool has_unsent_output() const { return false; }
};

}  // namespace fief
