// `king info` and `king check`. They change nothing, and need no help from a running ship.
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "common/aura.hpp"
#include "common/command.hpp"
#include "common/error.hpp"
#include "common/printable.hpp"
#include "king/replica.hpp"
#include "king/sizes.hpp"
#include "king/upkeep/snapshot_report.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

void print_fact(std::string_view name, std::string_view value) {
  fmt::print("{:10}{}\n", std::string(name) + ":", printable(value));
}

std::string event_range(const History& history) {
  if (history.first_event() > history.last_event()) return "no events";
  return fmt::format("events {} to {}", format_ud(history.first_event()),
                     format_ud(history.last_event()));
}

// The kernel is asked as it was at the snapshot, so nothing is replayed.
std::string kelvins_at(const SerfOptions& sharing, const History& history, uint64_t event) {
  SerfOptions serf = sharing;
  serf.last_event = event;
  Replica replica(history, serf);
  std::string text;
  for (Noun rest = replica.quiz("kelvins"_tas); rest.is_cell(); rest = rest.tail()) {
    Noun name, number;
    if (!unpack(rest.head(), name, number)) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", to_text(name).value_or("?"),
                        to_u64(number).value_or(0));
  }
  return text.empty() ? "none; the kernel is not Arvo" : text;
}

int info(Arguments& arguments) {
  std::string path;
  arguments.pier(path);
  arguments.ignore({}, {"--loom", "--lmdb-map-size"}, "Not needed");
  arguments.parse();
  const PierFolder pier(path);
  const PierIdentity& identity = pier.identity();
  print_fact("ship", identity.ship_name + (identity.is_fake ? " (fake)" : " (real)"));
  const auto holder = pier.holder();
  print_fact("state", holder ? fmt::format("running, as process {}", *holder) : "stopped");

  const SnapshotReport snapshot = examine_snapshot(pier.own_serf_directory(), true);
  const History history(pier.log_directory());
  print_fact("event", format_ud(history.last_event()));
  print_fact("log", fmt::format("{}, {}{}", event_range(history),
                                format_bytes(tree_bytes(pier.log_directory())),
                                identity.keeps_history ? "; never trimmed" : ""));
  for (const uint64_t event : history.bases()) {
    const fs::path rock = log_file_path(history.directory(), event, base_rock_extension);
    print_fact("base", fmt::format("event {}, {}", format_ud(event),
                                   exists(rock) ? format_bytes(file_size(rock)) : "missing"));
  }
  if (snapshot.event == 0) {
    print_fact("snapshot", snapshot.damage.empty() ? "none" : snapshot.damage);
  } else {
    print_fact("snapshot",
               fmt::format("event {}, mug {:x}, {}", format_ud(snapshot.event), snapshot.mug,
                           format_bytes(tree_bytes(pier.own_serf_directory()))));
    try {
      const Scratch scratch(pier);
      print_fact("kelvins", kelvins_at(scratch.serf_sharing_snapshot(), history, snapshot.event));
    } catch (const Error& error) {
      print_fact("kelvins", fmt::format("not known ({})", error.what()));
    }
  }
  print_fact("disk", fmt::format("{} free", format_bytes(fs::space(pier.path()).available)));
  return 0;
}

struct Finding {
  std::string_view part;
  bool is_sound;
  std::string text;
};

std::string verify_segments(const History& history, bool is_running) {
  const std::vector<uint64_t>& segments = history.segments();
  for (size_t i = 0; i + 1 < segments.size(); ++i) {
    SegmentReader reader(history.directory(), segments[i]);
    while (reader.next()) {
    }
    if (reader.position().next_event != segments[i + 1] || !reader.remains().empty())
      reader.report_damage();
  }
  if (history.has_torn_tail() && !is_running) {
    throw Error(fmt::format(
        "{} has bad bytes after event {}. A crash in a write leaves such bytes, and the next start "
        "sets them aside",
        segment_path(history.directory(), segments.back()).string(), history.last_event()));
  }
  return event_range(history);
}

void require_logged_mug(const History& history, uint64_t event, uint32_t mug) {
  if (event > history.last_event()) {
    throw Error(
        fmt::format("it is at event {}, but the log ends at {}", event, history.last_event()));
  }
  if (history.mug_of(event).value_or(mug) != mug) {
    throw Error(fmt::format("its mug is not the one that the log has for event {}", event));
  }
}

std::vector<Finding> examine(const PierFolder& pier, bool replays) {
  std::vector<Finding> findings;
  // `verify` says what it found to be sound, or throws.
  const auto check = [&](std::string_view part, const std::function<std::string()>& verify) {
    try {
      findings.push_back({part, true, verify()});
    } catch (const Error& error) {
      findings.push_back({part, false, error.what()});
    }
  };
  // Read before the log, which a running ship keeps ahead of it.
  const SnapshotReport snapshot = examine_snapshot(pier.own_serf_directory(), false);
  std::optional<History> history;
  check("log", [&] {
    history.emplace(pier.log_directory());
    return verify_segments(*history, pier.holder().has_value());
  });
  for (const uint64_t event : history ? history->bases() : std::vector<uint64_t>()) {
    check("base", [&] {
      require_logged_mug(*history, event, verify_base(history->directory(), event).mug);
      return "event " + format_ud(event);
    });
  }
  check("snapshot", [&]() -> std::string {
    if (!snapshot.damage.empty()) throw Error(snapshot.damage);
    if (snapshot.event == 0) return "there is none yet";
    if (history) require_logged_mug(*history, snapshot.event, snapshot.mug);
    return "event " + format_ud(snapshot.event);
  });
  if (replays && history) {
    const Scratch scratch(pier);  // A pier that is read-only is not therefore damaged.
    check("replay", [&] {
      SerfOptions serf = scratch.empty_serf();
      serf.replays_all = true;
      const Replica replica(*history, serf);
      return "every mug agrees, to event " + format_ud(replica.event());
    });
  }
  return findings;
}

int check(Arguments& arguments) {
  bool replays = false;
  std::string path;
  arguments.flag("--replay", replays, "Also replay the whole log, and compare every mug");
  arguments.pier(path);
  arguments.footer("The status is 1 if anything is damaged.");
  arguments.parse();
  const PierFolder pier(path);

  const auto oldest_segment = [&] {
    const auto segments = list_log_files(pier.log_directory(), segment_extension);
    return segments.empty() ? 0 : segments.front();
  };
  std::vector<Finding> findings;
  const auto is_sound = [&] { return std::ranges::all_of(findings, &Finding::is_sound); };
  // What a running ship has trimmed away meanwhile is not damaged.
  for (int tries = 1;; ++tries) {
    const uint64_t oldest = oldest_segment();
    findings = examine(pier, replays);
    if (is_sound() || oldest_segment() == oldest) break;
    if (tries == 5)
      throw Error("the ship trims its log faster than it can be checked; stop it first");
  }
  for (const Finding& finding : findings)
    print_fact(finding.part, (finding.is_sound ? "ok, " : "BAD: ") + finding.text);
  if (is_sound()) return 0;
  std::fflush(stdout);
  throw Error(
      "the pier is damaged. `king play -f` rebuilds a snapshot, and `king chop --all` makes a new "
      "base from a sound one; else restore the file from a copy");
}

const Command info_command{"info", "Say what a pier holds", info};
const Command check_command{"check", "Verify every checksum of a pier", check};

}  // namespace
}  // namespace fief
