// `king export`: writes a pier for Vere 4.
//
// Vere's snapshot is an image of its own heap, so it gets none, and replays from event 1. If our
// log does not reach back that far, Vere's starts afresh with one event that gives the kernel.
#include <fmt/core.h>

#include "common/aura.hpp"
#include "common/command.hpp"
#include "common/error.hpp"
#include "common/jam.hpp"
#include "king/replica.hpp"
#include "king/vere/database.hpp"
#include "king/vere/folders.hpp"

namespace fief::vere {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view log_format = "\3";
constexpr std::string_view epoch_format = "2";
constexpr std::string_view vere_version = "4.6";

// The events before the first job are bare nouns, and none of those starts with a date.
bool is_job(Noun event) { return event.is_cell() && event.head().is_big(); }

// Each gives how many events Vere is to put through the lifecycle formula.
uint64_t write_whole_log(const History& history, Database& epoch) {
  Heap heap;
  History::Reader reader(history, 1);
  uint64_t bare_count = 0;
  for (uint64_t number = 1; number <= history.last_event(); ++number) {
    const Record record = reader.next();
    const Noun event = event_of(heap, record);
    if (number == bare_count + 1 && number <= history.boot_length() && !is_job(event)) ++bare_count;
    epoch.append({number, record.mug, jam(event)});
    if (heap.is_collection_due()) heap.collect();
  }
  return bare_count;
}

uint64_t write_state(const Pier& pier, const History& history, Database& epoch) {
  const Scratch scratch(pier);
  Replica serf(history, scratch.serf_sharing_snapshot());
  epoch.append({1, 0, jam(serf.quiz("revive"_tas))});
  // Vere takes a log of one event for an empty one. The first ignores this.
  epoch.append({2, 0, jam(Noun())});
  return 2;
}

void write_identity(Database& database, const PierIdentity& identity, uint64_t lifecycle_length) {
  Heap heap;
  const std::optional<Noun> ship = parse_ship(heap, identity.ship_name);
  if (!ship) throw Error(fmt::format("'{}' is not the name of a ship", identity.ship_name));
  database.put_meta("version", log_format);
  database.put_meta("who", AtomView(*ship).bytes());
  database.put_meta("fake", AtomView(Noun::loobean(identity.is_fake)).bytes());
  database.put_meta("life", AtomView(Noun::direct(lifecycle_length)).bytes());
  database.commit();
}

void fill(const fs::path& draft, const Pier& pier, const History& history, bool is_whole) {
  const fs::path log = draft / ".urb/log";
  const fs::path first_epoch = log / "0i0";
  for (const fs::path& folder : {first_epoch, draft / ".urb/put", draft / ".urb/get"}) {
    create_directories_durably(folder);
  }
  Database epoch(first_epoch, Database::Mode::create);
  const uint64_t lifecycle_length =
      is_whole ? write_whole_log(history, epoch) : write_state(pier, history, epoch);
  write_identity(epoch, pier.identity(), lifecycle_length);
  write_file_durably(first_epoch / "epoc.txt", epoch_format);
  write_file_durably(first_epoch / "vere.txt", vere_version);
  Database top(log, Database::Mode::create);
  write_identity(top, pier.identity(), lifecycle_length);
  sync_directory(log);
  copy_mounts(pier.path(), draft);
}

int run_export(Arguments& arguments) {
  std::string from;
  std::string to;
  bool has_no_history = false;
  arguments.required("PIER", &from, "A stopped pier");
  arguments.required("NEW_VERE_PIER", &to, "The folder to create");
  arguments.flag("--no-history", has_no_history,
                 "Write only the state, so that Vere has nothing to replay");
  arguments.footer("Example: king export zod zod-vere && urbit zod-vere");
  arguments.parse();

  const Pier pier(from);
  require_new_place(to, from);
  const History history(pier.log_directory());
  const bool is_whole = !has_no_history && history.first_event() == 1;
  create_whole_folder(to, [&](const fs::path& draft) { fill(draft, pier, history, is_whole); });

  fmt::print("exported {} at event {}, {}\n", pier.identity().ship_name,
             format_ud(history.last_event()),
             is_whole ? "with its whole log, which Vere will replay"
                      : "as its state alone; Vere will number its events afresh");
  fmt::print("run it with `urbit {}`\n", to);
  if (!pier.identity().is_fake)
    fmt::print("this is a real ship: from now on, run only one of the two piers\n");
  return EXIT_SUCCESS;
}

const Command export_command{"export", "Write a pier that Vere 4 runs", run_export};

}  // namespace
}  // namespace fief::vere
