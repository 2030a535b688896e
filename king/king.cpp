#include "king/king.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/error.hpp"
#include "king/boot.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;

// The first knot after the vane, if it is short.
Noun cause_of(Noun ovum) {
  const Noun knot = slot(ovum, 10).value_or(Noun());
  return knot.is_direct() ? knot : Noun();
}

std::string wire_text(Noun wire) {
  std::string text;
  for (; wire.is_cell(); wire = wire.tail()) text += "/" + to_text(wire.head()).value_or("?");
  return text;
}

}  // namespace

King::King(Loop& loop, Heap& heap, Console& console, const std::filesystem::path& log_directory,
           std::vector<Driver*> drivers, KingOptions options)
    : loop_(loop),
      heap_(heap),
      drivers_(std::move(drivers)),
      console_(console, drivers_),
      options_(std::move(options)),
      queue_(loop, heap, console_, log_directory, options_.serf),
      snapshot_timer_(loop, [this] { queue_.push_save(); }),
      linger_timer_(loop, [this] { loop_.stop(); }) {}

int King::run() {
  plan(version_ovum(heap_), [this](std::optional<Noun> goofs) { start_drivers(goofs); });
  loop_.run([this] { between_turns(); });
  return status_;
}

void King::between_turns() {
  was_backed_up_ |= is_backed_up();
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
  if (queue_.is_closed()) {
    if (std::ranges::none_of(drivers_, &Driver::has_unsent_output)) loop_.stop();
    if (!std::exchange(is_lingering_, true)) linger_timer_.start(2s);
  }
  if (heap_.is_collection_due()) heap_.collect();
}

void King::start_drivers(std::optional<Noun> version_goofs) {
  if (version_goofs) {
    console_.trace_all("arvo", *version_goofs);
    throw Error("the kernel did not accept this runtime's versions (%wyrd)");
  }
  options_.on_booted();
  phase_ = Phase::starting;
  for (Driver* driver : drivers_) driver->start(*this);
  start_up_request_count_ = queue_.released_count() + queue_.size();
}

void King::go_live() {
  phase_ = Phase::live;
  console_.notice(fmt::format("pier ({}): live", last_event()));
  for (Driver* driver : drivers_) driver->go_live();
  options_.on_live();
  if (queue_.has_replayed()) queue_.push_save();
  snapshot_timer_.start(options_.snapshot_interval, options_.snapshot_interval);
  if (options_.exits_when_live) shut_down(0);
}

void King::shut_down(int status) {
  if (std::exchange(is_stopping_drivers_, true)) return;
  status_ = status;
  snapshot_timer_.stop();
  for (Driver* driver : drivers_) driver->stop();
  phase_ = Phase::stopping;
  queue_.push_save();
  queue_.close();
}

void King::interrupt() {
  if (phase_ == Phase::booting) throw Error("interrupted before the ship had started");
  queue_.interrupt();
  for (Driver* driver : drivers_) driver->interrupt();
}

void King::terminate() {
  // A second request means that an event is holding up the first.
  if (phase_ == Phase::booting || phase_ == Phase::stopping) return interrupt();
  shut_down(0);
}

// Events within one tick of the clock get distinct dates, which do not run ahead of it.
Date King::next_date() {
  const Date clock = to_date(std::chrono::system_clock::now());
  const bool is_same_tick = last_date_ / date_tick == clock / date_tick;
  return last_date_ = is_same_tick ? last_date_ + (date_tick >> 16) : clock;
}

void King::plan(Noun ovum, OnOutcome on_outcome) {
  if (phase_ == Phase::stopping) return;
  const Noun cause = cause_of(ovum);
  if (!on_outcome) {
    on_outcome = [this, cause](std::optional<Noun> goofs) {
      if (goofs) console_.trace_all(*to_text(cause), *goofs);
    };
  }
  queue_.push(
      heap_.tuple("work"_tas, 0, date_atom(heap_, next_date()), ovum),
      [this, on_outcome = std::move(on_outcome)](auto reply) { finish_event(reply, on_outcome); },
      cause);
}

void King::finish_event(std::optional<Noun> reply, const OnOutcome& on_outcome) {
  if (!reply) return on_outcome(heap_.tuple(serf_death_goof(), 0));
  if (reply->head().is("bail"_tas)) return on_outcome(reply->tail());
  on_outcome(std::nullopt);
  for (Noun effects = reply->tail(); effects.is_cell(); effects = effects.tail()) {
    apply(effects.head());
  }
}

void King::apply(Noun effect) {
  Effect parts;
  if (unpack(effect, parts.wire, parts.tag, parts.data)) {
    if (parts.wire.is_cell() && parts.wire.head().is_zero()) parts.wire = parts.wire.tail();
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
              [this, shows_crash, on_answer = std::move(on_answer)](std::optional<Noun> reply) {
                if (reply && reply->is_atom()) report_bad_plea();
                if (reply && reply->head().is("done"_tas)) return on_answer(reply->tail());
                if (shows_crash) console_.trace("peek", reply ? reply->tail() : serf_death_goof());
                on_answer(Noun());
              });
}

void King::quiz(Noun topic, Noun argument, OnAnswer on_answer) {
  if (phase_ == Phase::stopping) return;
  queue_.push(heap_.tuple("quiz"_tas, topic, argument),
              [on_answer = std::move(on_answer)](std::optional<Noun> reply) {
                on_answer(reply && reply->is_cell() ? reply->tail() : Noun());
              });
}

void King::compact(Noun way) {
  if (phase_ == Phase::stopping) return;
  queue_.push(heap_.tuple("live"_tas, way, 0), [](std::optional<Noun> /*reply*/) {});
}

Noun King::serf_death_goof() { return heap_.tuple("fail", "the serf died twice running this", 0); }

}  // namespace fief
