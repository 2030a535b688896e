#include "serf/worker.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "common/aura.hpp"
#include "common/jam.hpp"
#include "serf/king_link.hpp"
#include "serf/mass.hpp"
#include "serf/memory_keeper.hpp"
#include "serf/pill/revive.hpp"
#include "serf/profile/profiler.hpp"
#include "serf/reply_limit.hpp"
#include "serf/sandbox.hpp"
#include "serf/signals.hpp"
#include "serf/state.hpp"

namespace fief {
namespace {

// The newest Hoon that our jets suit. Our king declares kelvins by it.
constexpr uint64_t ripe_hoon = 135;
constexpr uint64_t ripe_nock = 4;

constexpr std::chrono::seconds idle_after{1};
constexpr std::chrono::minutes replay_save_interval{2};

[[noreturn]] void bad_writ() { throw Error("the king sent a malformed writ"); }

std::pair<Noun, Noun> split(Noun noun) {
  if (noun.is_atom()) bad_writ();
  return {noun.head(), noun.tail()};
}

uint64_t number(Noun noun, uint64_t max = UINT64_MAX) {
  const std::optional<uint64_t> value = to_u64(noun);
  if (!value || *value > max) bad_writ();
  return *value;
}

// The data of an effect whose card has this tag.
std::optional<Noun> card_data(Noun effect, Noun tag) {
  Noun wire;
  Noun found;
  Noun data;
  return unpack(effect, wire, found, data) && found.is(tag) ? std::optional(data) : std::nullopt;
}

bool has_card(Noun effects, Noun tag) {
  while (effects.is_cell() && !card_data(effects.head(), tag)) effects = effects.tail();
  return effects.is_cell();
}

bool is_dry_run(const SerfArguments& arguments) {
  return (arguments.flags & serf_flag::dry_run) != 0;
}

class Worker {
 public:
  explicit Worker(const SerfArguments& arguments)
      : arguments_(arguments),
        loom_(arguments.directory, is_dry_run(arguments)),
        engine_({.transient_memo_cap = arguments.transient_memo_cap,
                 .persistent_memo_cap = arguments.persistent_memo_cap,
                 .on_slog = [this](Noun slog) { on_slog(slog); }}),
        state_(engine_, loom_, arguments.directory, arguments.rock_event),
        interrupts_(engine_.machine),
        keeper_(engine_, state_, loom_, uint64_t{1} << arguments.loom_bits) {}

  int run() {
    // Either of the last two may be a link to another disk.
    enter_sandbox(
        {arguments_.directory, loom_.folder(), rock_path(arguments_.directory, 0).parent_path()});
    link_.reply(heap_.tuple("ripe"_tas, heap_.tuple(protocol_version, ripe_hoon, ripe_nock),
                            state_.event(), state_.mug()));
    while (const std::optional<std::string_view> bytes = receive()) {
      const auto [tag, body] = split(try_cue(heap_, *bytes).value_or(Noun{}));
      const auto [first, rest] = split(body);
      if (tag.is("live"_tas) && first.is("exit"_tas)) return static_cast<int>(number(rest, 255));
      const Noun answer = obey(tag, first, rest);
      link_.reply(heap_.cell(tag, answer));
      heap_.end_event();
    }
    throw Error("the king has gone");
  }

 private:
  std::optional<std::string_view> receive() {
    while (!link_.wait(idle_after) && !keeper_.rest()) {
    }
    return link_.receive();
  }

  // Gives the reply, less its tag.
  Noun obey(Noun tag, Noun first, Noun rest) {
    switch (tag.word()) {
      case ("work"_tas).word():
        return work(number(first, UINT32_MAX), rest);
      case ("peek"_tas).word():
        return peek(number(first, UINT32_MAX), rest);
      case ("play"_tas).word():
        return play(number(first), rest);
      case ("live"_tas).word():
        return live(first, rest);
      case ("quiz"_tas).word():
        return heap_.cell(first, quiz(first, rest));
      default:
        bad_writ();
    }
  }

  // Runs a computation. If it fails, its noun is a goof, and it has left nothing behind.
  template <typename Compute>
  NockResult attempt(uint64_t limit_ms, Compute compute) {
    NockResult result = interrupts_.run(limit_ms, compute);
    if (result.ok()) return result;
    const Root goof(heap_, interrupts_.run(limit_ms, [&] { return kernel_.goof(result); }));
    if (result.mote.is("meme"_tas)) keeper_.release_garbage();
    return {result.mote, can_send(*goof) ? *goof : heap_.tuple(result.mote, 0)};
  }

  [[nodiscard]] bool can_send(Noun noun) const { return fits_in_reply(noun, scratch_folder_); }

  NockResult too_large() {
    return {"meme"_tas, heap_.tuple(heap_.tuple("mean", "the result is too large to send"), 0)};
  }

  // An event whose effects are wanted.
  NockResult poke_for_king(Noun job) {
    const NockResult result = kernel_.poke(job);
    if (!result.ok()) return result;
    const Noun effects = with_masses_printed(result.noun.head());
    return can_send(effects) ? NockResult{{}, heap_.cell(effects, result.noun.tail())}
                             : too_large();
  }

  // Gives an event's effects, or else its goof.
  NockResult apply(uint64_t limit_ms, Noun job, bool is_replay = false) {
    NockResult result =
        attempt(limit_ms, [&] { return is_replay ? kernel_.poke(job) : poke_for_king(job); });
    if (!result.ok()) return result;
    const Root effects(heap_, result.noun.head());
    state_.advance(result.noun.tail(), 1);
    if (has_card(*effects, "vega"_tas)) {
      engine_.machine.trim_memos();
      keeper_.drop_code();
    }
    return {{}, *effects};
  }

  Noun work(uint64_t limit_ms, Noun writ_job) {
    need_kernel("%work");
    if (split(writ_job).first.is_cell()) bad_writ();
    Root job(heap_, writ_job);
    const NockResult first = apply(limit_ms, *job);
    if (first.ok()) {
      const Noun effects = for_king(first.noun);
      return heap_.tuple("done"_tas, state_.event(), state_.mug(), effects);
    }
    if (first.mote.is("evil"_tas)) return heap_.tuple("bail"_tas, first.noun, 0);

    const Root goof(heap_, first.noun);
    job = heap_.tuple(heap_.increment(job->head()), arvo_wire(), "crud"_tas, *goof, job->tail());
    const NockResult second = apply(limit_ms, *job);
    if (!second.ok()) return heap_.tuple("bail"_tas, second.noun, *goof, 0);
    const Noun effects = for_king(second.noun);
    return heap_.tuple("swap"_tas, state_.event(), state_.mug(), *job, effects);
  }

  Noun peek(uint64_t limit_ms, Noun request, bool is_for_king = true) {
    const NockResult result = attempt(limit_ms, [&] {
      const NockResult found = kernel_.peek(request);
      return !found.ok() || !is_for_king || can_send(found.noun) ? found : too_large();
    });
    const Root answer(heap_, result.noun);
    engine_.machine.rollback();
    return heap_.cell(result.ok() ? "done"_tas : "bail"_tas, *answer);
  }

  Noun play(uint64_t first_event, Noun list) {
    if (first_event != state_.event() + 1) {
      throw Error(fmt::format("cannot play from event {}: the last one here is {}", first_event,
                              state_.event()));
    }
    const std::optional<std::vector<Noun>> events = to_items(list);
    if (!events || events->empty()) bad_writ();

    NockResult result;
    engine_.machine.ignore_deadlines(true);
    if (kernel_.exists()) {
      for (Root rest(heap_, list); rest->is_cell() && result.ok(); rest = rest->tail()) {
        result = apply(0, rest->head(), true);
        if (result.ok()) save_in_replay();
      }
    } else {
      result = attempt(0, [&] { return kernel_.boot(list); });
      if (result.ok()) state_.advance(result.noun, events->size());
    }
    engine_.machine.ignore_deadlines(false);
    if (result.ok()) return heap_.tuple("done"_tas, state_.mug());
    return heap_.tuple("bail"_tas, state_.event(), state_.mug(), result.noun);
  }

  // Replay gives the king no effects, and its events are durable already.
  void save_in_replay() {
    const auto now = std::chrono::steady_clock::now();
    if (!replay_save_at_) replay_save_at_ = now + replay_save_interval;
    if (keeper_.spill_if_large() || now >= *replay_save_at_) {
      if (keeper_.try_spill()) keeper_.save();
      replay_save_at_.reset();
    }
  }

  Noun live(Noun command, Noun data) {
    if (command.is("pack"_tas) || command.is("meld"_tas)) {
      keeper_.drop_code();
      loom_.compact_at_next_save();
      return {};
    }
    if (!command.is("save"_tas) && !command.is("cram"_tas)) bad_writ();
    if (number(data) != state_.event()) {
      throw Error(fmt::format("cannot save event {}: the last one here is {}", number(data),
                              state_.event()));
    }
    if (command.is("cram"_tas)) need_kernel("%cram");
    try {
      keeper_.save();  // First, so that a refusal leaves no rock behind.
      if (command.is("cram"_tas)) state_.write_rock();
    } catch (const SaveRefused& refusal) {
      if ((arguments_.flags & serf_flag::may_refuse_saves) == 0) throw;
      return heap_.tuple("bail"_tas, "fail"_tas, refusal.what(), 0);
    }
    return {};
  }

  Noun quiz(Noun question, Noun argument) {
    switch (question.word()) {
      case ("quac"_tas).word():
        return memory_report();
      case ("quic"_tas).word():
        return heap_.tuple(heap_.tuple("open", sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                           heap_.tuple("idle", 0), 0);
      case ("cold"_tas).word():
        return Noun::direct(mug(engine_.registry.to_cold_state()));
      case ("jets"_tas).word():
        return engine_.registry.report();
      case ("kelvins"_tas).word():
        return interrupts_.run(0, [&] { return kernel_.kelvins(); });
      case ("revive"_tas).word():
        need_kernel("%quiz");
        return reviving_event(heap_, kernel_.core(), engine_.registry);
      case ("profile"_tas).word():
        return interrupts_.run(0, [&] { return profiler_.obey(argument, kernel_); });
      default:
        return {};  // Any client of the king's socket can ask.
    }
  }

  Noun memory_report() {
    // The answer is [%done ~ %omen path %mass mass].
    const Noun reply = peek(0, heap_.tuple(heap_.tuple(0, 0), 1, "once", 0, 0, "whey", 0), false);
    const bool has_mass = slot(reply, 62).value_or(Noun{}).is("mass"_tas);
    return to_quac(heap_, report(has_mass ? *slot(reply, 63) : Noun{}));
  }

  std::vector<MassLine> report(Noun mass) {
    std::vector<MassLine> lines = weigh_mass(mass, scratch_folder_);
    lines.push_back({0, "heap", heap_.bytes_used()});
    lines.push_back({0, "loom", loom_.file_bytes()});
    return lines;
  }

  // The serf adds an effect of its own when it wants a snapshot.
  Noun for_king(Noun effects) {
    const Root kept(heap_, effects);
    if (!keeper_.spill_if_large()) return *kept;
    return heap_.cell(heap_.tuple(arvo_wire(), "save"_tas, 0), *kept);
  }

  // A mass holds most of the kernel's state, so it must not travel.
  Noun with_masses_printed(Noun effects) {
    if (!has_card(effects, "mass"_tas)) return effects;
    std::vector<Noun> items = *to_items(effects);
    for (Noun& effect : items) {
      const std::optional<Noun> mass = card_data(effect, "mass"_tas);
      if (!mass) continue;
      for (const auto& [depth, name, bytes] : report(*mass)) {
        const std::string line =
            fmt::format("{:{}}{}: {} B", "", 2 * depth, name, format_ud(bytes));
        link_.notify(heap_.tuple("slog"_tas, 0, line));
      }
      effect = heap_.tuple(effect.head(), "mass"_tas, 0);
    }
    return heap_.list(items);
  }

  void need_kernel(std::string_view writ) const {
    if (!kernel_.exists()) throw Error(fmt::format("the king sent {} before the boot", writ));
  }

  void on_slog(Noun slog) {
    const bool is_quiet = (arguments_.flags & serf_flag::quiet) != 0;
    // Vere's king gives up on a serf whose priority is not a 32-bit number.
    if (is_quiet || slog.is_atom() || to_u64(slog.head()).value_or(UINT64_MAX) > UINT32_MAX) return;
    if (!can_send(slog)) slog = heap_.tuple(slog.head(), "(a line too large to print)");
    link_.notify(heap_.cell("slog"_tas, slog));
  }

  Noun arvo_wire() { return heap_.tuple(0, "arvo"_tas, 0); }

  const SerfArguments& arguments_;
  KingLink link_;
  Loom loom_;
  const std::filesystem::path scratch_folder_ = loom_.folder();
  Engine engine_;
  State state_;
  Interrupts interrupts_;
  MemoryKeeper keeper_;
  Heap& heap_ = engine_.heap;
  Kernel& kernel_ = state_.kernel();
  Profiler profiler_{heap_, engine_.machine};
  std::optional<std::chrono::steady_clock::time_point> replay_save_at_;
};

}  // namespace

int serve(const SerfArguments& arguments) {
  // An endless computation would never see the end of its input.
  exit_with_parent();
  handle_signal(SIGINT, SIG_IGN);
  // A limit on file size is then an error, as a full disk is.
  handle_signal(SIGXFSZ, SIG_IGN);
  return Worker(arguments).run();
}

}  // namespace fief
