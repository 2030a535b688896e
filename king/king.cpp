#include "king/king.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <utility>

#include "common/error.hpp"
#include "king/boot.hpp"
#include "king/sizes.hpp"
#include "king/tools/abridge.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;

// How long a ship that has been told to stop lets an event run.
constexpr auto grace = 1s;

// The atom at an axis, if it is short.
Noun short_atom(Noun noun, uint64_t axis) {
  const Noun atom = slot(noun, axis).value_or(Noun());
  return atom.is_direct() ? atom : Noun();
}

}  // namespace

King::King(Loop& loop, Heap& heap, Console& console, const PierFolder& pier,
           std::vector<Driver*> drivers, KingOptions options)
    : loop_(loop),
      heap_(heap),
      pier_(pier),
      drivers_(std::move(drivers)),
      console_(console, drivers_),
      options_(std::move(options)),
      queue_(loop, heap, console_, pier.log_directory(), options_.serf,
             [this](const RequestTimes& times) {
               for (Driver* driver : drivers_) driver->observe(times);
             }),
      upkeep_(loop, heap, console_, queue_, pier, options_.upkeep),
      hibernation_timer_(loop, [this] { hibernate(); }),
      hurry_timer_(loop, [this] { hurry(); }),
      tidy_timer_(loop, [this] { tidy(); }),
      linger_timer_(loop, [this] { loop_.stop(); }) {}

int King::run() {
  loop_.run([this] { between_turns(); });
  if (final_save_failure_) {
    throw Error(
        fmt::format("the last snapshot was not saved: {}; the log holds every event, and the next "
                    "start replays them",
                    *final_save_failure_));
  }
  return status_;
}

void King::between_turns() {
  if (phase_ == Phase::replaying && queue_.link().is_ready()) greet_kernel();
  was_backed_up_ |= is_backed_up();
  upkeep_.poll();
  queue_.advance();
  if (phase_ == Phase::starting && queue_.released_count() >= start_up_request_count_) {
    go_live();
    queue_.advance();
  }
  while (was_backed_up_ && !is_backed_up() && phase_ != Phase::stopping) {
    for (Driver* driver : drivers_) driver->resume();
    was_backed_up_ = is_backed_up();
    queue_.advance();
  }
  if (options_.hibernation_delay && is_live() && is_idle() &&
      std::exchange(idle_at_count_, queue_.released_count()) != queue_.released_count()) {
    hibernation_timer_.start(*options_.hibernation_delay);
  }
  if (phase_ == Phase::stopping) queue_.dismiss_serf();
  if (phase_ == Phase::stopping && is_idle() && queue_.link().is_closed()) {
    if (std::ranges::none_of(drivers_, &Driver::has_unsent_output)) loop_.stop();
    if (!std::exchange(is_lingering_, true)) linger_timer_.start(2s);
  }
  if (heap_.is_collection_due()) {
    heap_.collect();
    tidy_timer_.start(1s);
  }
}

// Gives back what a burst of large requests or replies took.
void King::tidy() {
  if (!is_idle()) return tidy_timer_.start(1s);  // A reply that is waiting would be kept.
  heap_.collect(Depth::old);
  malloc_trim(0);
}

void King::greet_kernel() {
  phase_ = Phase::greeting;
  has_replayed_ = !queue_.is_saved();
  plan(version_ovum(heap_, queue_.link().hoon_kelvin()),
       [this](std::optional<Noun> goofs) { start_drivers(goofs); });
}

void King::start_drivers(std::optional<Noun> version_goofs) {
  if (version_goofs) {
    console_.trace_all("arvo", *version_goofs);
    throw Error("the kernel did not accept this runtime's versions (%wyrd)");
  }
  options_.on_booted();
  phase_ = Phase::starting;
  for (Driver* driver : drivers_) driver->start(*this);
  start_up_request_count_ = born_request_count_ = queue_.released_count() + queue_.size();
}

void King::go_live() {
  phase_ = Phase::live;
  for (Driver* driver : drivers_) driver->go_live();
  console_.notice(fmt::format("pier ({}): live", last_event()));
  options_.on_live();
  if (options_.exits_when_live) return shut_down(0);
  if (has_replayed_) upkeep_.save();
  upkeep_.start();
}

void King::hibernate() {
  if (!is_live() || !is_idle() || std::ranges::any_of(drivers_, &Driver::needs_serf)) return;
  // A failed save loses nothing: the next serf replays what this one ran.
  queue_.push_save([this](const auto& /*failure*/) {
    if (!is_idle()) return;
    queue_.dismiss_serf();
    idle_at_count_ = queue_.released_count();
  });
}

void King::shut_down(int status) {
  if (std::exchange(is_stopping_drivers_, true)) return;
  status_ = status;
  upkeep_.stop();
  for (Driver* driver : drivers_) driver->stop();
  phase_ = Phase::stopping;
  queue_.push_save([this](const auto& failure) { final_save_failure_ = failure; });
}

void King::interrupt() {
  if (phase_ < Phase::starting) throw Error("interrupted before the ship had started");
  queue_.interrupt();
  for (Driver* driver : drivers_) driver->interrupt();
}

void King::terminate() {
  if (phase_ < Phase::starting) return interrupt();
  if (phase_ == Phase::stopping) {
    if (!queue_.link().is_ready() && !is_idle())
      throw Error("stopped during a replay; nothing is lost");
    is_hurried_ = true;
  }
  shut_down(0);
  hurry_timer_.start(0ms, 20ms);
}

// Once one event has outstayed its time, those behind it get next to none.
void King::hurry() {
  if (queue_.busy_time() > (is_hurried_ ? 20ms : grace)) is_hurried_ = queue_.interrupt();
}

void King::report() {
  const ShipStatus now = status();
  console_.notice(fmt::format("event {}; {} requests queued; log {}; snapshot {}",
                              format_ud(now.last_event), now.queued_requests,
                              format_bytes(now.log_bytes), format_bytes(now.snapshot_bytes)));
}

ShipStatus King::status() const {
  ShipStatus status = queue_.status();
  status.log_bytes = tree_bytes(pier_.log_directory());
  status.snapshot_bytes = tree_bytes(options_.serf.arguments.directory);
  return status;
}

// Events within one tick of the clock get distinct dates, which do not run ahead of it.
Date King::next_date() {
  const Date clock = to_date(std::chrono::system_clock::now());
  const bool is_same_tick = last_date_ / date_tick == clock / date_tick;
  return last_date_ = is_same_tick ? last_date_ + (date_tick >> 16) : clock;
}

void King::plan(Noun ovum, OnOutcome on_outcome) {
  if (phase_ == Phase::stopping) return;
  const Noun cause = short_atom(ovum, 10);
  if (!on_outcome) {
    on_outcome = [this, cause](std::optional<Noun> goofs) {
      if (goofs && !is_for_lack_of_room(*goofs)) console_.trace_all(*to_text(cause), *goofs);
    };
  }
  queue_.push(
      heap_.tuple("work"_tas, 0, date_atom(heap_, next_date()), ovum),
      [this, on_outcome = std::move(on_outcome)](Noun reply) { finish_event(reply, on_outcome); },
      cause);
}

void King::finish_event(Noun reply, const OnOutcome& on_outcome) {
  if (reply.head().is("bail"_tas)) {
    // A driver whose first event was refused would not work.
    if (phase_ < Phase::live && is_for_lack_of_room(reply.tail())) {
      throw Error("the disk is too full for the ship to start; make room, and run it again");
    }
    return on_outcome(reply.tail());
  }
  on_outcome(std::nullopt);
  const size_t queued_before = queue_.size();
  for (Noun effects = reply.tail(); effects.is_cell(); effects = effects.tail()) {
    apply(effects.head());
  }
  // A driver's answer to a %born, such as Eyre's %live, is part of the start too.
  if (queue_.released_count() <= born_request_count_ && queue_.size() != queued_before) {
    start_up_request_count_ = queue_.released_count() + queue_.size();
  }
}

void King::apply(Noun effect) {
  Effect parts;
  if (unpack(effect, parts.wire, parts.tag, parts.data)) {
    if (parts.wire.is_cell() && parts.wire.head().is_zero()) parts.wire = parts.wire.tail();
    // The serf asks for this when it holds much that only memory keeps.
    if (parts.tag.is("save"_tas) && parts.data.is_zero()) return upkeep_.save();
    for (Driver* driver : drivers_) {
      if (driver->apply(parts)) return;
    }
  }
  if (options_.is_verbose) {
    console_.notice(fmt::format("no driver takes %{} on {}", to_text(parts.tag).value_or("?"),
                                wire_text(parts.wire)));
  }
}

void King::peek(Noun query, OnAnswer on_answer) {
  push_peek(heap_.tuple(0, heap_.tuple(0, 0), query), true, std::move(on_answer));
}

void King::peek_as(Noun gang, std::chrono::milliseconds limit, Noun query, OnAnswer on_answer) {
  push_peek(heap_.tuple(limit.count(), gang, query), options_.is_verbose, std::move(on_answer));
}

void King::push_peek(Noun body, bool shows_crash, OnAnswer on_answer) {
  if (phase_ == Phase::stopping) return;
  queue_.push(heap_.cell("peek"_tas, body),
              [this, shows_crash, on_answer = std::move(on_answer)](Noun reply) {
                if (reply.is_atom()) report_bad_plea();
                if (reply.head().is("done"_tas)) return on_answer(reply.tail());
                if (shows_crash) console_.trace("peek", reply.tail());
                on_answer(Noun());
              });
}

void King::quiz(Noun topic, Noun argument, OnAnswer on_answer) {
  if (phase_ == Phase::stopping) return;
  // Vere's serf exits at a topic that it does not know.
  const bool is_known = topic.is("quac"_tas) || topic.is("quic"_tas);
  if (!is_known && options_.serf.arguments.directory != pier_.own_serf_directory()) {
    return queue_.push_task(
        [](EventLog& /*log*/) { return std::nullopt; },
        [on_answer = std::move(on_answer)](const auto& /*failure*/) { on_answer(Noun()); });
  }
  queue_.push(heap_.tuple("quiz"_tas, topic, argument),
              [on_answer = std::move(on_answer)](Noun reply) {
                on_answer(reply.is_cell() && !reply.head().is("bail"_tas) ? reply.tail() : Noun());
              });
}

void King::compact(Noun way) {
  maintain(way, [this](Noun answer) {
    if (const auto cause = to_text(answer.tail()); !cause->empty())
      console_.notice("the loom was not compacted: " + *cause);
  });
}

bool King::maintain(Noun task, OnAnswer on_answer) {
  if (phase_ == Phase::stopping) return true;
  return upkeep_.perform(task, [this, on_answer = std::move(on_answer)](const auto& failure) {
    on_answer(heap_.tuple(Noun::loobean(!failure), failure.value_or("")));
  });
}

}  // namespace fief
