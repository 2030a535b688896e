#include "king/serf_link.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <csignal>
#include <vector>

#include "common/aura.hpp"
#include "common/error.hpp"
#include "common/jam.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr size_t max_open_plays = 512;
constexpr size_t max_open_play_bytes = size_t{4} << 20;
// Enough for several writs in a row to kill the serf twice each.
constexpr int max_fruitless_deaths = 20;

}  // namespace

void report_bad_plea() { throw Error("the serf sent a message that the protocol does not allow"); }

SerfLink::SerfLink(Loop& loop, Heap& heap, Console& console, SerfOptions options,
                   Callbacks callbacks)
    : loop_(loop),
      heap_(heap),
      console_(console),
      options_(std::move(options)),
      callbacks_(std::move(callbacks)),
      progress_timer_(loop, [this] { show_progress(); }) {
  spawn();
}

SerfLink::~SerfLink() {
  if (!is_rebuilding_) return;
  process_.reset();
  std::error_code ignored;
  fs::remove_all(options_.arguments.directory, ignored);
  fs::rename(spare_directory(), options_.arguments.directory, ignored);
}

void SerfLink::spawn() {
  phase_ = Phase::starting;
  last_words_.clear();
  plays_.clear();
  play_bytes_ = 0;
  started_ = std::chrono::steady_clock::now();
  progress_timer_.start(1s, 1s);
  const fs::path& directory = options_.arguments.directory;
  has_snapshot_ = fs::exists(directory) && !fs::is_empty(directory);
  process_.emplace(loop_, options_.executable, options_.arguments,
                   SerfProcess::Callbacks{[this](std::string_view jammed) { on_plea(jammed); },
                                          [this](std::string_view line) { on_text(line); }});
}

void SerfLink::close() {
  send(jam(heap_.tuple("live", "exit", 0)));
  phase_ = Phase::closing;
}

void SerfLink::on_text(std::string_view line) {
  const bool is_verbose = (options_.arguments.flags & serf_flag::verbose) != 0;
  if (phase_ == Phase::starting) last_words_ = fmt::format(": {}", line);
  if (phase_ != Phase::starting || is_verbose) console_.notice(line);
}

void SerfLink::on_plea(std::string_view jammed) {
  const auto plea = try_cue(heap_, jammed);
  Noun tag, body, priority, tank;
  if (!plea || !unpack(*plea, tag, body)) report_bad_plea();
  if (tag.is("slog"_tas) && unpack(body, priority, tank)) {
    console_.slog(to_u64(priority).value_or(0), tank);
  } else if (tag.is("flog"_tas) && body.is_atom()) {
    on_text(AtomView(body).bytes());
  } else if (phase_ == Phase::ready) {
    fruitless_deaths_ = 0;
    callbacks_.on_reply(tag, body);
  } else if (phase_ == Phase::replaying && tag.is("play"_tas)) {
    on_played(body);
  } else if (phase_ == Phase::starting && tag.is("ripe"_tas)) {
    on_ripe(body);
  } else {
    report_bad_plea();
  }
}

void SerfLink::on_ripe(Noun ripe) {
  Noun versions, event, mug;
  if (!unpack(ripe, versions, event, mug) || versions.is_atom()) report_bad_plea();
  if (to_u64(versions.head()) != protocol_version || !event.is_direct()) report_bad_plea();

  saved_event_ = played_event_ = event.value();
  has_snapshot_ = saved_event_ != 0;
  if (saved_event_ > log_->last_event()) {
    throw Error(
        fmt::format("the event log has lost events: it ends at {}, but the snapshot is at {}",
                    log_->last_event(), saved_event_));
  }
  if (const auto path = log_->set_aside_torn_tail()) {
    console_.notice(
        fmt::format("log: a write after event {} was cut short; its bytes are now in {}",
                    log_->last_event(), path->string()));
  }
  if (saved_event_ > log_->boot_length() && to_u64(mug) != log_->mug_of(saved_event_)) {
    phase_ = Phase::rejected;
    return;
  }
  phase_ = Phase::replaying;
  if (played_event_ < log_->last_event()) reader_.emplace(*log_, played_event_ + 1);
  replay();
}

// Each event has a %play of its own, so that each mug is checked. The boot sequence shares one.
void SerfLink::replay() {
  uint64_t sent = plays_.empty() ? played_event_ : plays_.back().last_event;
  while (sent < log_->last_event() && plays_.size() < max_open_plays &&
         play_bytes_ < max_open_play_bytes) {
    const uint64_t first = sent + 1;
    std::vector<Noun> events;
    uint32_t mug = 0;
    do {
      const Record record = reader_->next();
      const auto event = slot(cue(heap_, record.writ), 7);
      if (!event) throw Error(fmt::format("event {} in the log is not an event", record.event));
      events.push_back(*event);
      mug = record.mug;
    } while (++sent < log_->boot_length());
    const std::string writ = jam(heap_.tuple("play"_tas, first, heap_.list(events)));
    process_->send(writ);
    plays_.push_back({sent, mug, writ.size()});
    play_bytes_ += writ.size();
  }
  if (!plays_.empty()) return;

  // A boot sequence takes tens of megabytes, which an idle king should not keep.
  reader_.reset();
  malloc_trim(0);
  progress_timer_.stop();
  console_.progress({});
  fs::remove_all(spare_directory());
  is_rebuilding_ = false;
  phase_ = Phase::ready;
  callbacks_.on_ready(saved_event_);
}

void SerfLink::on_played(Noun reply) {
  const Play play = plays_.front();
  Noun outcome, mug, event, goof;
  if (unpack(reply, outcome, event, mug, goof) && outcome.is("bail"_tas)) {
    console_.trace("replay", goof);
    throw Error(played_event_ == 0 ? "the pill did not boot"
                                   : fmt::format("event {} crashed in replay", play.last_event));
  }
  if (!unpack(reply, outcome, mug) || !outcome.is("done"_tas) || !mug.is_direct()) {
    report_bad_plea();
  }
  if (play.mug != 0 && play.mug != mug.value()) {
    throw Error(
        fmt::format("replay differs at event {}: the kernel's mug is {:x}, but the log has {:x}",
                    play.last_event, mug.value(), play.mug));
  }
  played_event_ = play.last_event;
  play_bytes_ -= play.size;
  plays_.pop_front();
  replay();
}

void SerfLink::poll() {
  if (phase_ == Phase::rejected) {
    rebuild("it does not match the log");
  } else if (const auto exit = process_->exit()) {
    on_exit(*exit);
  }
}

void SerfLink::on_exit(SerfExit exit) {
  if (phase_ == Phase::closing || phase_ == Phase::closed) {
    phase_ = Phase::closed;
    return;
  }
  const std::string cause = fmt::format("the serf {}", exit.describe());
  if (++fruitless_deaths_ > max_fruitless_deaths) throw Error(cause + ", again and again");

  const bool was_ready = phase_ == Phase::ready;
  if (was_ready) callbacks_.on_lost();
  // SIGKILL comes from outside, and says nothing about the snapshot.
  if (exit.signal == SIGKILL || (was_ready && exit.status != unusable_snapshot_status)) {
    console_.notice(cause + "; starting another");
    spawn();
  } else if ((was_ready || has_snapshot_) && !is_rebuilding_) {
    rebuild(phase_ == Phase::starting ? cause + last_words_ : cause);
  } else if (phase_ == Phase::starting) {
    throw Error(fmt::format("the serf {} did not start: it {}{}", options_.executable.string(),
                            exit.describe(), last_words_));
  } else {
    throw Error(fmt::format("{} while replaying event {}", cause, played_event_ + 1));
  }
}

// The snapshot is kept until a replay without it succeeds, in case the fault lies with the serf.
void SerfLink::rebuild(std::string_view reason) {
  console_.notice(fmt::format("the snapshot is unusable ({}); replaying the whole log", reason));
  process_.reset();
  fs::remove_all(spare_directory());
  fs::rename(options_.arguments.directory, spare_directory());
  is_rebuilding_ = true;
  spawn();
}

fs::path SerfLink::spare_directory() const {
  return options_.arguments.directory.string() + ".unusable";
}

void SerfLink::show_progress() {
  const auto seconds = (std::chrono::steady_clock::now() - started_ + 500ms) / 1s;
  std::string stage = "waiting for the serf to start";
  if (phase_ == Phase::replaying) {
    stage = played_event_ == 0 ? "boot: building the kernel"
                               : fmt::format("replay: event {} of {}", format_ud(played_event_ + 1),
                                             format_ud(log_->last_event()));
  }
  console_.progress(fmt::format("{} ({} s)", stage, seconds));
}

}  // namespace fief
