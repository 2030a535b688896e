#include "king/upkeep/upkeep.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "king/sizes.hpp"
#include "king/upkeep/bases.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr uint64_t usual_log_budget = uint64_t{32} << 20;
constexpr uint64_t bytes_between_checks = uint64_t{256} << 10;
constexpr uint64_t comfortable_room = uint64_t{256} << 20;
constexpr int background_niceness = 5;

}  // namespace

fs::path publish_rock(const PierFolder& pier, const fs::path& rock) {
  fs::path path = rock_path(pier.path(), 0).replace_filename(rock.filename());
  create_directories_durably(path.parent_path());
  rename_durably(rock, path);
  return path;
}

Upkeep::Upkeep(Loop& loop, Heap& heap, Console& console, WorkQueue& queue, const PierFolder& pier,
               UpkeepOptions options)
    : heap_(heap),
      console_(console),
      queue_(queue),
      pier_(pier),
      options_(options),
      snapshot_timer_(loop, [this] { save(); }),
      base_waker_(loop, [this] { on_base_made(); }) {}

void Upkeep::start() {
  snapshot_timer_.start(options_.snapshot_interval, options_.snapshot_interval);
  queue_.push_task(
      [this](EventLog& log) {
        logged_at_base_ = static_cast<int64_t>(queue_.logged_bytes() - log.bytes_since_base());
        is_started_ = true;
        return std::nullopt;
      },
      [](const auto& /*failure*/) {});
}

void Upkeep::stop() {
  is_stopped_ = true;
  snapshot_timer_.stop();
  base_maker_.request_stop();
  for (const Chop& wish : std::exchange(chops_, {})) wish.on_done("the ship is stopping");
}

// An idle ship makes no checks, and a busy one makes few.
void Upkeep::poll() {
  const uint64_t logged = queue_.logged_bytes();
  if (!is_started_ || is_stopped_ || std::exchange(logged_when_timed_, logged) == logged) return;
  const auto now = std::chrono::steady_clock::now();
  if (logged < next_check_ && now < checked_at_ + 1s) return;
  checked_at_ = now;
  next_check_ =
      logged + std::min(bytes_between_checks, options_.log_budget.value_or(UINT64_MAX) / 8);
  check_room();
  check_budget();
}

uint64_t Upkeep::snapshot_bytes() const {
  return tree_bytes(queue_.link().options().arguments.directory);
}

void Upkeep::check_room() {
  const uint64_t room = fs::space(pier_.path()).available;
  // Compaction and trimming each need room for a copy of the state.
  if (room >= comfortable_room + 2 * snapshot_bytes()) {
    warned_room_ = UINT64_MAX;
  } else if (room < warned_room_ / 2) {
    warned_room_ = room;
    console_.notice(fmt::format(
        "warning: the disk is nearly full, with {} left; make room, or events will be refused",
        format_bytes(room)));
  }
}

// The log reaches back two bases, so each gets half of the budget. Making one costs as much as the
// state is large, which is why the usual budget grows with it.
void Upkeep::check_budget() {
  if (pier_.identity().keeps_history || !chops_.empty()) return;
  const uint64_t budget =
      options_.log_budget.value_or(std::max(usual_log_budget, 2 * snapshot_bytes()));
  if (queue_.logged_bytes() - logged_at_base_ < budget / 2) return;
  chop({2, [this](const auto& failure) {
          if (failure && !is_stopped_)
            console_.notice("the log was not trimmed this time: " + *failure);
        }});
}

void Upkeep::save() {
  if (is_stopped_ || (queue_.is_saved() && queue_.size() == 0) ||
      std::exchange(is_save_waiting_, true))
    return;
  queue_.push_save([this](const auto& failure) {
    is_save_waiting_ = false;
    if (failure)
      console_.notice(
          fmt::format("no snapshot was saved: {}; the log holds every event", *failure));
  });
}

bool Upkeep::perform(Noun task, OnDone on_done) {
  const std::string name = to_text(task).value_or("");
  if (name == "save") {
    queue_.push_save(std::move(on_done));
  } else if (name == "pack" || name == "meld") {
    compact(task, std::move(on_done));
  } else if (name == "cram") {
    cram(std::move(on_done));
  } else if (name == "chop" || name == "chop-all") {
    chop({name == "chop" ? size_t{2} : 1, std::move(on_done)});
  } else {
    return false;
  }
  return true;
}

// The serf does the work at its next save.
void Upkeep::compact(Noun way, OnDone on_done) {
  queue_.push(heap_.tuple("live"_tas, way, 0), [](Noun /*reply*/) {});
  queue_.push_task([this](EventLog& /*log*/) { return queue_.snapshot_writ("save"_tas); },
                   std::move(on_done));
}

void Upkeep::cram(OnDone on_done) {
  const auto rock = std::make_shared<fs::path>();
  queue_.push_task(
      [this, rock](EventLog& log) {
        *rock = rock_path(queue_.link().options().arguments.directory, log.last_event());
        return queue_.snapshot_writ("cram"_tas);
      },
      [this, rock, on_done = std::move(on_done)](std::optional<std::string> failure) {
        try {
          if (!failure) publish_rock(pier_, *rock);
        } catch (const Error& error) {
          failure = error.what();
        }
        on_done(failure);
      });
}

void Upkeep::chop(Chop wish) {
  chops_.push_back(std::move(wish));
  if (chops_.size() == 1) begin_chop();
}

// The ship stops only for a snapshot. Scratch serfs make the base from that, on another thread.
void Upkeep::begin_chop() {
  const auto on_saved = [this](const auto& failure) {
    if (failure || is_stopped_) return end_chop(failure);
    base_maker_ = std::jthread([this](const std::stop_token& stop) {
      std::ignore = nice(background_niceness);  // Of this thread, and the serfs that it starts.
      base_failure_.reset();
      try {
        make_base(pier_, base_event_, stop);
      } catch (const std::exception& error) {
        base_failure_ = error.what();
      }
      base_waker_.wake();
    });
  };
  queue_.push_task(
      [this](EventLog& log) -> std::optional<Noun> {
        // After a failure too, the next try waits for as much log again.
        logged_at_base_ = static_cast<int64_t>(queue_.logged_bytes());
        base_event_ = log.last_event();
        log.end_segment();
        if (queue_.is_saved()) return std::nullopt;
        return queue_.snapshot_writ("save"_tas);
      },
      on_saved);
}

void Upkeep::on_base_made() {
  base_maker_.join();
  malloc_trim(0);
  if (base_failure_ || is_stopped_) return end_chop(base_failure_);
  queue_.push_task(
      [kept_count = chops_.front().kept_count](EventLog& log) {
        log.trim(kept_count);
        return std::nullopt;
      },
      [this](const auto& failure) { end_chop(failure); });
}

void Upkeep::end_chop(const std::optional<std::string>& failure) {
  if (is_stopped_) return;
  const OnDone on_done = std::move(chops_.front().on_done);
  chops_.pop_front();
  if (!chops_.empty()) begin_chop();
  on_done(failure);
  check_budget();  // The log may have grown much meanwhile, and the ship may now be idle.
}

}  // namespace fief
