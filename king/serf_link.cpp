#include "king/serf_link.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "common/aura.hpp"
#include "common/error.hpp"
#include "common/jam.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Enough for several writs in a row to kill the serf twice each.
constexpr int max_fruitless_deaths = 20;

}  // namespace

SerfLink::SerfLink(Loop& loop, Heap& heap, Console& console, SerfOptions options,
                   Callbacks callbacks)
    : loop_(loop),
      heap_(heap),
      console_(console),
      options_(std::move(options)),
      callbacks_(std::move(callbacks)),
      ticker_(loop, [this] { on_tick(); }) {
  if (options_.rock || options_.replays_all) {
    phase_ = Phase::rejected;
  } else {
    spawn();
  }
}

SerfLink::~SerfLink() {
  if (!is_rebuilding_) return;
  process_.reset();
  try {
    remove_tree(options_.arguments.directory);
    rename_file(spare_directory(), options_.arguments.directory);
  } catch (const std::exception&) {
    // The next start then rebuilds the snapshot.
  }
}

void SerfLink::spawn() {
  phase_ = Phase::starting;
  last_words_.clear();
  replay_.reset();
  open_count_ = 0;
  started_ = std::chrono::steady_clock::now();
  ticker_.start(1s, 1s);
  is_ticking_ = true;
  SerfArguments arguments = options_.arguments;
  if (rock_ && !is_rock_adopted_) arguments.rock_event = rock_->event;
  has_snapshot_ = fs::exists(arguments.directory) && !fs::is_empty(arguments.directory);
  process_.emplace(loop_, options_.executable, arguments,
                   SerfProcess::Callbacks{[this](std::string_view jammed) { on_plea(jammed); },
                                          [this](std::string_view line) { on_text(line); }});
}

void SerfLink::restart() {
  if (is_ready() || is_closed()) spawn();
}

void SerfLink::send(std::string_view jammed) {
  process_->send(jammed);
  ++open_count_;
  if (!std::exchange(is_ticking_, true)) ticker_.start(1s, 1s);
}

void SerfLink::close() {
  send(jam(heap_.tuple("live", "exit", 0)));
  phase_ = Phase::closing;
}

void SerfLink::on_tick() {
  if (is_closed() || (is_ready() && open_count_ == 0)) {
    ticker_.stop();
    is_ticking_ = false;
    return;
  }
  process_->check_for_stall();
  if (is_ready() || phase_ == Phase::closing) return;

  std::string stage = rock_ ? "loading a base" : "waiting for the serf to start";
  if (replay_ && replay_->played_event() == 0) {
    stage = "boot: building the kernel";
  } else if (replay_) {
    stage = fmt::format("replay: event {} of {}", format_ud(replay_->played_event() + 1),
                        format_ud(replay_->last_event()));
  }
  const auto seconds = (std::chrono::steady_clock::now() - started_ + 500ms) / 1s;
  console_.progress(fmt::format("{} ({} s)", stage, seconds));
}

void SerfLink::on_text(std::string_view line) {
  const bool is_verbose = (options_.arguments.flags & serf_flag::verbose) != 0;
  last_words_ = fmt::format(": {}", line);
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
  } else if (is_ready() && open_count_ != 0) {
    --open_count_;
    fruitless_deaths_ = 0;
    last_words_.clear();
    callbacks_.on_reply(tag, body);
  } else if (phase_ == Phase::replaying && tag.is("play"_tas)) {
    mug_ = replay_->on_played(body);
    if (replay_->is_done()) become_ready();
  } else if (phase_ == Phase::starting && tag.is("ripe"_tas)) {
    on_ripe(body);
  } else if (phase_ == Phase::adopting && tag.is("live"_tas)) {
    is_rock_adopted_ = true;
  } else {
    report_bad_plea();
  }
}

void SerfLink::on_ripe(Noun ripe) {
  Noun versions, protocol, hoon, nock, event_noun, mug;
  if (!unpack(ripe, versions, event_noun, mug) || !unpack(versions, protocol, hoon, nock) ||
      to_u64(protocol) != protocol_version || !hoon.is_direct() || !event_noun.is_direct()) {
    report_bad_plea();
  }
  hoon_kelvin_ = hoon.value();
  mug_ = to_u64(mug).value_or(0);
  const uint64_t event = event_noun.value();
  has_snapshot_ = event != 0;
  saved_event_ = rock_ && !is_rock_adopted_ ? 0 : event;

  if (rock_ && event == 0 && !is_rock_adopted_) {
    // Vere's serf takes on a rock's event number only after a save and another start.
    phase_ = Phase::adopting;
    process_->send(jam(heap_.tuple("live", "save", 0)));
    return;
  }
  if (rock_ && (event != rock_->event || mug_ != rock_->mug)) {
    return reject(
        fmt::format("{} is not the state at event {}", rock_->path.string(), rock_->event));
  }
  // A running ship may have saved since its log was read.
  const bool is_shared = (options_.arguments.flags & serf_flag::dry_run) != 0;
  if (event > history_->last_event() && !is_shared) {
    throw Error(
        fmt::format("the event log has lost events: it ends at {}, but the snapshot is at {}; "
                    "restore {} from a "
                    "copy, or delete {} to go on without them",
                    history_->last_event(), event, history_->directory().string(),
                    options_.arguments.directory.parent_path().string()));
  }
  if (!is_rebuilding_) {
    const std::vector<uint64_t> known = starts();
    if (event > goal() || event + 1 < history_->first_event() ||
        (!known.empty() && event < known.back())) {
      return reject("");
    }
    const auto logged = event == 0 ? std::nullopt : history_->mug_of(event);
    if (logged && mug_ != *logged) return reject("it does not match the log");
  }
  phase_ = Phase::replaying;
  replay_.emplace(heap_, console_, *process_, *history_, hoon_kelvin_, event, goal());
  if (replay_->is_done()) become_ready();
}

// The process cannot be replaced from inside one of its callbacks, so `poll` does that.
void SerfLink::reject(std::string reason) {
  rejection_ = std::move(reason);
  phase_ = Phase::rejected;
}

void SerfLink::become_ready() {
  // A boot sequence takes tens of megabytes, which an idle king should not keep.
  replay_.reset();
  malloc_trim(0);
  console_.progress({});
  if (rock_) remove_tree(rock_path(options_.arguments.directory, rock_->event));
  rock_.reset();
  remove_tree(spare_directory());
  is_rebuilding_ = false;
  phase_ = Phase::ready;
  callbacks_.on_ready(saved_event_);
}

void SerfLink::poll() {
  if (phase_ == Phase::rejected) {
    rebuild(std::exchange(rejection_, {}));
  } else if (phase_ == Phase::adopting && is_rock_adopted_) {
    spawn();
  } else if (const auto exit = process_->exit()) {
    on_exit(*exit);
  }
}

void SerfLink::on_exit(const SerfExit& exit) {
  if (phase_ == Phase::closing || phase_ == Phase::closed) {
    phase_ = Phase::closed;
    return;
  }
  const std::string cause = fmt::format("the serf {}", exit.describe());
  ++death_count_;
  if (++fruitless_deaths_ > max_fruitless_deaths) throw Error(cause + ", again and again");

  const bool was_ready = is_ready();
  if (was_ready) callbacks_.on_lost(cause + last_words_);
  // A kill says nothing about the snapshot, and nor does a stall.
  const bool was_killed = exit.signal == SIGKILL && exit.offence.empty();
  const bool may_be_state =
      exit.offence.empty() && (is_rebuilding_ ? rock_ && !replay_ : has_snapshot_);
  if (was_killed || (was_ready && exit.status != unusable_snapshot_status)) {
    console_.notice(cause + "; starting another");
    spawn();
  } else if (was_ready || may_be_state) {
    rebuild(cause + last_words_);
  } else if (!replay_) {
    throw Error(fmt::format("the serf {} did not start: it {}{}", options_.executable.string(),
                            exit.describe(), last_words_));
  } else {
    throw Error(fmt::format("{} while replaying event {}{}", cause, replay_->played_event() + 1,
                            last_words_));
  }
}

// The snapshot is kept until a replay without it succeeds, in case the fault lies with the serf.
void SerfLink::rebuild(const std::string& reason) {
  replay_.reset();
  process_.reset();
  const fs::path& directory = options_.arguments.directory;
  std::string trouble = reason;
  if (is_rebuilding_) {
    remove_tree(directory);
    if (options_.rock) throw Error(reason);
  } else {
    set_snapshot_aside();
    if (!reason.empty()) trouble = fmt::format("the snapshot is unusable ({})", reason);
  }
  rock_ = options_.rock;
  is_rock_adopted_ = false;
  if (!rock_) choose_start(trouble);
  if (rock_) {
    const fs::path link = rock_path(directory, rock_->event);
    create_directories_durably(link.parent_path());
    fief::create_hard_link(rock_->path, link);
  }
  spawn();
}

void SerfLink::set_snapshot_aside() {
  create_directories_durably(options_.arguments.directory);
  remove_tree(spare_directory());
  rename_durably(options_.arguments.directory, spare_directory());
  is_rebuilding_ = true;
  // That flag protects a snapshot that is shared, and a long replay needs to save.
  options_.arguments.flags &= ~serf_flag::dry_run;
  untried_starts_ = starts();
  if (options_.replays_all) std::ranges::reverse(untried_starts_);
}

// Sets `rock_`, unless the choice is the boot sequence.
void SerfLink::choose_start(std::string trouble) {
  while (!untried_starts_.empty()) {
    const uint64_t event = untried_starts_.back();
    untried_starts_.pop_back();
    try {
      if (event != 0) rock_ = verify_base(history_->directory(), event);
    } catch (const Error& damage) {
      trouble += fmt::format("{}{}", trouble.empty() ? "" : "; ", damage.what());
      continue;
    }
    const std::string plan =
        event == 0 ? "the whole log" : fmt::format("from the base at event {}", event);
    if (!trouble.empty()) console_.notice(fmt::format("{}; replaying {}", trouble, plan));
    return;
  }
  if (!trouble.empty())
    throw Error(trouble + "; nothing else can rebuild the ship, so restore it from a copy");
  throw Error(fmt::format("event {} has been trimmed from the log; the earliest state is at {}",
                          goal(), history_->bases().front()));
}

std::vector<uint64_t> SerfLink::starts() const {
  std::vector<uint64_t> events = history_->bases();
  if (history_->boot_length() != 0) events.insert(events.begin(), 0);
  std::erase_if(events, [this](uint64_t event) { return event > goal(); });
  return events;
}

fs::path SerfLink::spare_directory() const {
  return options_.arguments.directory.string() + ".unusable";
}

}  // namespace fief
