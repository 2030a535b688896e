// A running ship, from the start of its serf to its last snapshot.
#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "common/aura.hpp"
#include "king/drivers/driver.hpp"
#include "king/relay.hpp"
#include "king/upkeep/upkeep.hpp"
#include "king/work_queue.hpp"

namespace fief {

struct KingOptions {
  SerfOptions serf;
  UpkeepOptions upkeep;
  // How long the ship may be idle before its serf exits.
  std::optional<std::chrono::milliseconds> hibernation_delay;
  bool is_verbose = false;
  bool exits_when_live = false;
  Callback on_booted;  // The kernel has accepted this runtime, and drivers are about to start.
  Callback on_live;
};

class King final : public Ship {
 public:
  // Each effect is offered to the drivers in this order. They must outlive the king.
  King(Loop& loop, Heap& heap, Console& console, const PierFolder& pier,
       std::vector<Driver*> drivers, KingOptions options);

  // Returns the exit status after a clean shutdown. Any other end throws, with the log intact.
  int run();
  // What SIGINT and SIGTERM do. Both throw if the ship has not booted yet.
  void interrupt();
  void terminate();
  // What SIGUSR1 does.
  void report();

  void plan(Noun ovum, OnOutcome on_outcome) override;
  void peek(Noun query, OnAnswer on_answer) override;
  void peek_as(Noun gang, std::chrono::milliseconds limit, Noun query, OnAnswer on_answer) override;
  void quiz(Noun topic, Noun argument, OnAnswer on_answer) override;
  void compact(Noun way) override;
  bool maintain(Noun task, OnAnswer on_answer) override;
  bool interrupt_serf() override { return queue_.interrupt(); }
  void shut_down(int status) override;
  [[nodiscard]] bool is_backed_up() const override { return queue_.is_full(); }
  [[nodiscard]] bool is_idle() const override { return queue_.size() == 0; }
  [[nodiscard]] bool is_live() const override { return phase_ == Phase::live; }
  [[nodiscard]] uint64_t last_event() const override { return queue_.durable_event(); }
  [[nodiscard]] ShipStatus status() const override;

 private:
  enum class Phase { replaying, greeting, starting, live, stopping };

  void between_turns();
  void greet_kernel();
  void start_drivers(std::optional<Noun> version_goofs);
  void go_live();
  void hibernate();
  void hurry();
  void tidy();
  void push_peek(Noun body, bool shows_crash, OnAnswer on_answer);
  Date next_date();
  void finish_event(Noun reply, const OnOutcome& on_outcome);
  void apply(Noun effect);

  Loop& loop_;
  Heap& heap_;
  const PierFolder& pier_;
  std::vector<Driver*> drivers_;
  Relay console_;
  KingOptions options_;
  WorkQueue queue_;
  Upkeep upkeep_;
  Timer hibernation_timer_;
  Timer hurry_timer_;
  Timer tidy_timer_;
  Timer linger_timer_;
  Phase phase_ = Phase::replaying;
  uint64_t born_request_count_ = 0;
  uint64_t start_up_request_count_ = 0;
  uint64_t idle_at_count_ = 0;  // Of released requests, when the hibernation timer was set.
  Date last_date_ = 0;
  bool has_replayed_ = false;
  bool was_backed_up_ = false;
  bool is_stopping_drivers_ = false;
  bool is_hurried_ = false;
  bool is_lingering_ = false;
  std::optional<std::string> final_save_failure_;
  int status_ = 0;
};

}  // namespace fief
