// The commands that maintain a pier. A running ship is asked to do the work itself.
#include <fmt/core.h>

#include <algorithm>

#include "common/aura.hpp"
#include "common/command.hpp"
#include "common/error.hpp"
#include "king/client.hpp"
#include "king/replica.hpp"
#include "king/sizes.hpp"
#include "king/upkeep/bases.hpp"
#include "king/upkeep/upkeep.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

// Adds what all these commands take, and parses.
PierFolder parse_pier(Arguments& arguments) {
  std::string path;
  arguments.pier(path);
  arguments.ignore({"--no-demand", "--swap", "--gc-early", "--memo-drop", "--ford-drop",
                    "--auto-meld", "--yolo"},
                   {"--loom", "--swap-to", "--lmdb-map-size", "--snap-at"}, "Not needed");
  arguments.parse();
  return PierFolder(path);
}

// False if the pier is stopped.
bool have_ship_do(const PierFolder& pier, std::string_view task) {
  if (!pier.holder()) return false;
  Heap heap;
  Noun tag, is_done, cause;
  if (!unpack(ask_ship(heap, pier.path(), heap.tuple("upkeep", task)), tag, is_done, cause) ||
      !is_done.is_zero()) {
    throw Error(to_text(cause).value_or("the ship could not do that"));
  }
  return true;
}

// A stopped pier, locked, with its own serf at the end of the log unless `adjust` says otherwise.
struct Workshop {
  explicit Workshop(const PierFolder& folder,
                    const std::function<void(SerfOptions&, const History&)>& adjust = {})
      : pier(folder.path()), log(pier.log_directory()), serf(log, options(adjust)) {}

  SerfOptions options(const std::function<void(SerfOptions&, const History&)>& adjust) const {
    SerfOptions options = own_serf_in(pier.own_serf_directory());
    if (adjust) adjust(options, log);
    return options;
  }

  Pier pier;
  EventLog log;
  Replica serf;
};

int compact(Arguments& arguments, std::string_view way) {
  const PierFolder pier = parse_pier(arguments);
  const uint64_t before = tree_bytes(pier.own_serf_directory());
  if (!have_ship_do(pier, way)) {
    Workshop shop(pier);
    shop.serf.ask(shop.serf.heap().tuple("live", way, 0));
    shop.serf.save();
  }
  fmt::print("the snapshot was {}, and is now {}\n", format_bytes(before),
             format_bytes(tree_bytes(pier.own_serf_directory())));
  return 0;
}

int pack(Arguments& arguments) { return compact(arguments, "pack"); }

int meld(Arguments& arguments) { return compact(arguments, "meld"); }

int chop(Arguments& arguments) {
  bool drops_all = false;
  arguments.flag("--all", drops_all, "Keep no earlier base to fall back on");
  const PierFolder pier = parse_pier(arguments);
  const uint64_t before = tree_bytes(pier.log_directory());
  if (!have_ship_do(pier, drops_all ? "chop-all" : "chop")) {
    Workshop shop(pier);
    shop.serf.save();
    shop.log.set_aside_torn_tail();
    shop.log.end_segment();
    make_base(pier, shop.log.last_event());
    shop.log.trim(drops_all ? 1 : 2);
  }
  const History history(pier.log_directory());
  fmt::print("made a base at event {}; the log was {}, and is now {}\n",
             format_ud(history.bases().back()), format_bytes(before),
             format_bytes(tree_bytes(pier.log_directory())));
  if (history.first_event() <= history.bases().back()) {
    fmt::print(
        "events {} to {} are kept in case that base is damaged; `king chop --all` drops them\n",
        format_ud(history.first_event()), format_ud(history.bases().back()));
  }
  return 0;
}

fs::path newest_rock(const PierFolder& pier) {
  const std::vector<fs::directory_entry> rocks(
      fs::directory_iterator(rock_path(pier.path(), 0).parent_path()), {});
  return std::ranges::max(rocks, {}, [](const auto& rock) { return rock.last_write_time(); });
}

int cram(Arguments& arguments) {
  const PierFolder pier = parse_pier(arguments);
  const fs::path rock = have_ship_do(pier, "cram")
                            ? newest_rock(pier)
                            : publish_rock(pier, Workshop(pier).serf.cram().path);
  fmt::print("wrote {} ({})\n", rock.string(), format_bytes(file_size(rock)));
  return 0;
}

int queu(Arguments& arguments) {
  uint64_t event = 0;
  arguments.option("-r,--replay-from", "N", &event, "The event of the rock, PIER/.urb/roc/N.jam");
  const PierFolder pier = parse_pier(arguments);
  if (event == 0) throw Error("say which rock to load: -r N, for PIER/.urb/roc/N.jam");
  const fs::path path = rock_path(pier.path(), event);
  if (!exists(path))
    throw Error(fmt::format("there is no {}; `king cram` writes a rock", path.string()));
  Workshop shop(pier, [&](SerfOptions& serf, const History& log) {
    const auto mug = event <= log.last_event() ? log.mug_of(event) : std::nullopt;
    if (!mug) {
      throw Error(
          fmt::format("the log has no mug for event {}, so it cannot vouch for that rock", event));
    }
    serf.rock = {path, event, *mug};
  });
  shop.serf.save();
  fmt::print("loaded {}; the snapshot is at event {}\n", path.string(),
             format_ud(shop.serf.event()));
  return 0;
}

int play(Arguments& arguments) {
  bool is_full = false;
  std::optional<uint64_t> last_event;
  arguments.flag("-f,--full", is_full, "Start as far back as the log goes, not from the snapshot");
  arguments.option("-n,--replay-to", "N", &last_event,
                   "Stop after this event; the log keeps the rest");
  Workshop shop(parse_pier(arguments), [&](SerfOptions& serf, const History& /*log*/) {
    serf.replays_all = is_full;
    serf.last_event = last_event;
  });
  shop.serf.save();
  fmt::print("the snapshot is at event {}\n", format_ud(shop.serf.event()));
  return 0;
}

int interrupt(Arguments& arguments) {
  std::string pier;
  arguments.pier(pier);
  arguments.parse();
  Heap heap;
  const bool was_busy = ask_ship(heap, pier, heap.tuple("interrupt", 0)).is_zero();
  fmt::print("{}\n", was_busy ? "interrupted the running event" : "no event is running");
  return 0;
}

const Command pack_command{"pack", "Compact the snapshot now; the same as meld", pack};
const Command meld_command{"meld", "Compact and deduplicate the snapshot now", meld};
const Command chop_command{"chop", "Make a base at the last event, and trim the log now", chop};
const Command cram_command{"cram", "Write the state as a rock, in Vere's portable format", cram};
const Command queu_command{"queu", "Replace a stopped pier's snapshot with a rock", queu};
const Command play_command{"play", "Replay a stopped pier's log into its snapshot", play};
const Command interrupt_command{"interrupt", "Interrupt the event that a ship is running",
                                interrupt};

// Vere's scripts run these. Fief has no epochs to roll, and needs no preparing for an upgrade.
const Command melt_command{"melt", "", meld};
const Command prep_command{"prep", "", play};
const Command roll_command{"roll", "", play};

}  // namespace
}  // namespace fief
