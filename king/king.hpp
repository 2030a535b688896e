// A running ship, from the start of its serf to its last snapshot.
#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "common/aura.hpp"
#include "king/drivers/driver.hpp"
#include "king/relay.hpp"
#include "king/work_queue.hpp"

namespace fief {

struct KingOptions {
  SerfOptions serf;
  std::chrono::milliseconds snapshot_interval{};
  bool is_verbose = false;
  bool exits_when_live = false;
  Callback on_booted;  // The kernel has accepted this runtime, and drivers are about to start.
  Callback on_live;
};

class King final : public Ship {
 public:
  // Each effect is offered to the drivers in this order. They must outlive the king.
  King(Loop& loop, Heap& heap, Console& console, const std::filesystem::path& log_directory,
       std::vector<Driver*> drivers, KingOptions options);

  // Returns the exit status after a clean shutdown. Any other end throws, with the log intact.
  int run();
  // What SIGINT and SIGTERM do. Both throw if the ship has not booted yet.
  void interrupt();
  void terminate();

  void plan(Noun ovum, OnOutcome on_outcome) override;
  void peek(Noun query, OnAnswer on_answer) override;
  void peek_as(Noun gang, std::chrono::milliseconds limit, Noun query, OnAnswer on_answer) override;
  void quiz(Noun topic, Noun argument, OnAnswer on_answer) override;
  void compact(Noun way) override;
  void shut_down(int status) override;
  [[nodiscard]] bool is_backed_up() const override { return queue_.is_full(); }
  [[nodiscard]] bool is_idle() const override { return queue_.size() == 0; }
  [[nodiscard]] bool is_live() const override { return phase_ == Phase::live; }
  [[nodiscard]] uint64_t last_event() const override { return queue_.durable_event(); }
  [[nodiscard]] ShipStatus status() const override { return {}; }

 private:
  enum class Phase { booting, starting, live, stopping };

  void between_turns();
  void start_drivers(std::optional<Noun> version_goofs);
  void go_live();
  void push_peek(Noun body, bool shows_crash, OnAnswer on_answer);
  Date next_date();
  void finish_event(std::optional<Noun> reply, const OnOutcome& on_outcome);
  void apply(Noun effect);
  Noun serf_death_goof();

  Loop& loop_;
  Heap& heap_;
  std::vector<Driver*> drivers_;
  Relay console_;
  KingOptions options_;
  WorkQueue queue_;
  Timer snapshot_timer_;
  Timer linger_timer_;
  Phase phase_ = Phase::booting;
  uint64_t start_up_request_count_ = 0;
  Date last_date_ = 0;
  bool was_backed_up_ = false;
  bool is_stopping_drivers_ = false;
  bool is_lingering_ = false;
  int status_ = 0;
};

}  // namespace fief
