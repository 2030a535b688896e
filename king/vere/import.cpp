// `king import`: makes a pier from one of Vere's.
#include <fmt/core.h>

#include <algorithm>

#include "common/aura.hpp"
#include "common/command.hpp"
#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/mug.hpp"
#include "king/event_log.hpp"
#include "king/replica.hpp"
#include "king/vere/folders.hpp"
#include "king/vere/source_pier.hpp"

namespace fief::vere {
namespace {

namespace fs = std::filesystem;

constexpr size_t batch_bytes = size_t{1} << 20;

std::string rock_advice(const std::string& source) {
  return fmt::format("have Vere write a rock with `urbit play {0}` and `urbit cram {0}`", source);
}

// 0 for the whole log.
uint64_t choose_start(const SourcePier& pier, const std::string& name, bool wants_rock,
                      std::optional<uint64_t> wanted_event) {
  if (!wants_rock && !wanted_event && pier.first_event() == 1) {
    if (pier.last_event() == 0) throw Error(name + " has no events: its boot never began");
    return 0;
  }
  const std::vector<uint64_t> rocks = pier.rocks();
  if (!wanted_event && !rocks.empty()) return rocks.back();
  if (wanted_event && std::ranges::binary_search(rocks, *wanted_event)) return *wanted_event;
  throw Error(fmt::format(
      "the log of {} starts at event {}, and it has no {} that the log goes on from; {}", name,
      format_ud(pier.first_event()),
      wanted_event ? fmt::format("rock {}.jam", *wanted_event) : "rock", rock_advice(name)));
}

// The mug of a rock's kernel, which must be the logged one if the log reaches back that far.
uint32_t checked_mug(const SourcePier& pier, const fs::path& rock, uint64_t event) {
  Heap heap;
  Noun tag, kernel, rest;
  if (!unpack(try_cue(heap, read_file(rock)).value_or(Noun()), tag, kernel, rest) ||
      !tag.is("arvo"_tas)) {
    throw Error(rock.string() + " is damaged or cut short; delete it, and run `urbit cram` again");
  }
  const uint32_t found = mug(kernel);
  pier.for_each_event(event, [&](const Event& logged) {
    if (logged.number != event || logged.mug == 0 || logged.mug == found) return false;
    throw Error(
        fmt::format("{} is not the state at event {}: its mug is {:x}, but the log has {:x}; "
                    "delete it, and run `urbit cram` again",
                    rock.string(), event, found, logged.mug));
  });
  return found;
}

void add_event(Heap& heap, Batch& batch, const Event& event) {
  const std::optional<Noun> job = try_cue(heap, event.jammed);
  if (!job)
    throw Error(fmt::format("event {} in Vere's log is damaged; restore the pier from a backup",
                            event.number));
  batch.add(event.mug, jam(heap.tuple("work"_tas, 0, *job)));
  if (heap.is_collection_due()) heap.collect();
}

// Vere logs no mugs for the boot sequence.
void start_with_boot(const SourcePier& source, const Pier& draft) {
  Heap heap;
  Batch batch;
  source.for_each_event(1, [&](const Event& event) {
    const bool is_boot = event.mug == 0 || event.number == 1;
    if (is_boot) add_event(heap, batch, {event.number, 0, event.jammed});
    return is_boot;
  });
  EventLog::create(draft.log_directory(), batch);
}

void start_with_rock(const SourcePier& source, const Pier& draft, const fs::path& rock,
                     uint64_t event) {
  const Rock base{draft.make_scratch() / rock.filename(), event, checked_mug(source, rock, event)};
  copy_file_durably(rock, base.path);
  EventLog::create(draft.log_directory(), base);
  remove_tree(base.path.parent_path());
}

void copy_events(const SourcePier& source, EventLog& log) {
  Heap heap;
  Batch batch;
  source.for_each_event(log.last_event() + 1, [&](const Event& event) {
    add_event(heap, batch, event);
    if (batch.size() >= batch_bytes) log.append(batch);
    return true;
  });
  if (batch.count() != 0) log.append(batch);
}

int run_import(Arguments& arguments) {
  std::string from;
  std::string to;
  bool wants_rock = false;
  std::optional<uint64_t> wanted_event;
  arguments.required("VERE_PIER", &from, "A stopped pier of Vere 3 or 4; it is only read");
  arguments.required("NEW_PIER", &to, "The folder to create");
  arguments.flag("--rock", wants_rock, "Start from the newest rock, even if the log is whole");
  arguments.option("-r,--replay-from", "N", &wanted_event, "Start from VERE_PIER/.urb/roc/N.jam");
  arguments.footer("Replays the log, and checks every mug. Example: king import zod zod-fief");
  arguments.parse();

  const SourcePier source(from);
  require_new_place(to, from);
  const uint64_t start = choose_start(source, from, wants_rock, wanted_event);
  Heap heap;
  const PierIdentity identity{format_ship(heap.cord(source.ship())), source.is_fake()};
  Pier::create(to, identity, [&](const Pier& draft) {
    if (start == 0) {
      start_with_boot(source, draft);
    } else {
      start_with_rock(source, draft, rock_path(from, start), start);
    }
    EventLog log(draft.log_directory());
    copy_events(source, log);
    copy_mounts(from, draft.path());
    try {
      Replica(log, own_serf_in(draft.own_serf_directory())).save();
    } catch (const Error& error) {
      throw Error(
          fmt::format("{}; nothing was imported. To start after that, {}, and import with --rock",
                      error.what(), rock_advice(from)));
    }
  });

  fmt::print("imported {} at event {}, from {}; every mug matches\n", identity.ship_name,
             format_ud(source.last_event()),
             start == 0 ? "its whole log" : "the rock of event " + format_ud(start));
  fmt::print("run it with `king {}{}`\n", identity.is_fake ? "" : "-L ", to);
  if (!identity.is_fake)
    fmt::print("this is a real ship: from now on, run only one of the two piers\n");
  return EXIT_SUCCESS;
}

const Command import_command{"import", "Make a pier from one of Vere's", run_import};

}  // namespace
}  // namespace fief::vere
