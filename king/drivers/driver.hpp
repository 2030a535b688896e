// Drivers turn outside activity into events, and effects into I/O. Loop thread only.
//
// The king's heap collects only between turns of the loop. A Noun is good until the callback in
// which it was made or received returns; hold it in a Root to keep it longer.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include "common/heap.hpp"
#include "common/noun.hpp"

namespace fief {

struct Effect {
  Noun wire;  // Without the leading %$.
  Noun tag;   // The card is [tag data].
  Noun data;
};

class Console;
class Loop;

// What a driver is made with. All of it outlives the driver.
struct Surroundings {
  Loop& loop;
  Heap& heap;
  Console& console;
  std::filesystem::path pier;  // Absolute.
  const Root& ship;
  bool is_fake;  // True of a starter ship too.
  bool is_verbose;
};

// How a ship is doing. The counts are since the king started.
struct ShipStatus {
  uint64_t last_event;   // The last that is durable.
  uint64_t first_event;  // The first that the log still has.
  uint64_t snapshot_event;
  uint64_t queued_requests;
  uint64_t queued_bytes;
  uint64_t commit_count;
  std::chrono::nanoseconds commit_time;
  uint64_t log_bytes;
  uint64_t snapshot_bytes;
  uint64_t serf_private_bytes;
  uint64_t serf_restart_count;         // Waking from hibernation is not one.
  std::chrono::nanoseconds busy_time;  // How long the serf has been on its present request.
  bool is_hibernating;
  bool is_disk_full;
};

// A request that has been through the serf and the log.
struct RequestTimes {
  using Instant = std::chrono::steady_clock::time_point;

  Noun tag;               // %work, %peek, %live or %quiz.
  Noun cause;             // Of an event: the knot after the vane in its wire, or 0 if that is long.
  std::string_view writ;  // Its jam, as the serf was sent it.
  uint64_t event;         // The ship's last event once this request had run.
  bool has_failed;
  Instant queued, started, answered, released;  // The last two are apart by the wait for the log.
};

// Whether an event was refused because the disk is full. It did not run, and can be tried again.
inline bool is_for_lack_of_room(Noun goofs) {
  return to_text(slot(goofs, 4).value_or(Noun())) == "disk-full";
}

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
  // The same for a query that comes from outside: it has this gang, which is ~ for a stranger, and
  // a limit on its time, and a crash prints nothing.
  virtual void peek_as(Noun gang, std::chrono::milliseconds limit, Noun query,
                       OnAnswer on_answer) = 0;
  // Sends the serf [%quiz topic argument]. Another runtime's serf knows only %quac and %quic, and
  // any other topic then gets ~.
  virtual void quiz(Noun topic, Noun argument, OnAnswer on_answer) = 0;
  // Has the serf compact its heap. The way is %pack or %meld.
  virtual void compact(Noun way) = 0;
  // Does the work of a command, and answers [%& ~] or [%| cause]. False if `task` is not one of
  // %save, %pack, %meld, %cram, %chop and %chop-all.
  virtual bool maintain(Noun task, OnAnswer on_answer) = 0;
  // Interrupts the event or peek that the serf is working on. False if there is none.
  virtual bool interrupt_serf() = 0;
  // Finishes the requests already made, saves, and exits with this status.
  virtual void shut_down(int status) = 0;

  // Whether the queue is full. A driver that takes outside input then stops reading until its
  // `resume` is called.
  [[nodiscard]] virtual bool is_backed_up() const = 0;
  // Whether no request is waiting or running.
  [[nodiscard]] virtual bool is_idle() const = 0;
  // Whether the start-up events have all been run.
  [[nodiscard]] virtual bool is_live() const = 0;
  [[nodiscard]] virtual uint64_t last_event() const = 0;
  // Costs some system calls, but never waits for the serf or wakes it.
  [[nodiscard]] virtual ShipStatus status() const = 0;
};

class Driver {
 public:
  virtual ~Driver() = default;

  // Called once the log has been replayed. The ship is live when the events planned here have run.
  virtual void start(Ship& ship) = 0;
  // Called once the effect's event is durable. False if the effect is not this driver's.
  virtual bool apply(const Effect& effect) = 0;
  // A request from the control socket, [id tag body], that the control driver does not know. False
  // if it is not this driver's either. Otherwise call `reply` once, at any time. A %peel is
  // offered by its path, and its reply is the bare value.
  virtual bool serve(Noun /*tag*/, Noun /*body*/, const Ship::OnAnswer& /*reply*/) { return false; }
  // Something that the kernel printed while it computed. It may come before `start`.
  virtual void hear_slog(uint32_t /*priority*/, Noun /*tank*/) {}
  // The same for a goof, [mote tang], that the console shows.
  virtual void hear_trace(Noun /*goof*/) {}
  // Comes for every request, just before its reply is acted on, so it must be cheap.
  virtual void observe(const RequestTimes& /*times*/) {}
  // The events that every driver planned in `start` have run.
  virtual void go_live() {}
  // The ship is no longer backed up.
  virtual void resume() {}
  // Ctrl-C, after `start`. The king has already interrupted the running event.
  virtual void interrupt() {}
  // The ship is shutting down, and ignores requests made after this call. Effects and callbacks may
  // still come.
  virtual void stop() {}
  // Whether output is still on its way. The king waits a moment for it before it exits.
  [[nodiscard]] virtual bool has_unsent_output() const { return false; }
  // Whether the serf must not hibernate, as it holds something of this driver's.
  [[nodiscard]] virtual bool needs_serf() const { return false; }
};

}  // namespace fief
