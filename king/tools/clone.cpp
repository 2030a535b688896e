// `king clone`: a new pier from a stopped one, which it only reads.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/command.hpp"
#include "common/error.hpp"
#include "common/protocol.hpp"
#include "king/base.hpp"
#include "king/history.hpp"
#include "king/pier.hpp"
#include "king/upkeep/snapshot_report.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

constexpr auto footer = R"(Examples:
  king clone image test-1
  king clone --at 120 zod zod-before

A clone from before the snapshot replays the log at its first start.)";

// No king can start on the pier while this is open, but any number of clones can be made.
File hold_still(const PierFolder& pier) {
  File lock(pier.lock_path(), O_RDONLY);
  if (flock(lock.descriptor(), LOCK_SH | LOCK_NB) != 0) pier.report_lock(lock);
  return lock;
}

// For a file that neither pier will write to.
void share(const fs::path& from, const fs::path& to) {
  try {
    fief::create_hard_link(from, to);
  } catch (const FileError&) {
    copy_file_durably(from, to);  // It is on another file system, or another user's.
  }
}

void clone_log(const History& history, uint64_t last_event, const fs::path& folder) {
  create_directories_durably(folder);
  const auto share_file = [&](uint64_t event, std::string_view extension) {
    share(log_file_path(history.directory(), event, extension),
          log_file_path(folder, event, extension));
  };
  for (const uint64_t base : history.bases()) {
    if (base > last_event) break;
    share_file(base, base_rock_extension);
    share_file(base, base_record_extension);
  }
  auto segment = history.segments().begin();
  for (; segment + 1 != history.segments().end() && segment[1] <= last_event + 1; ++segment) {
    share_file(*segment, segment_extension);
  }

  // The segment that the clone will append to is its own.
  SegmentWriter writer(folder, *segment);
  Batch batch;
  History::Reader reader(history, *segment);
  for (uint64_t event = *segment; event <= last_event; ++event) {
    const Record record = reader.next();
    batch.add(record.mug, record.writ);
  }
  writer.append(batch);
  batch.clear();
  writer.append(batch);  // A mark, so that damage to those is not taken for a torn write.
  sync_directory(folder);
}

// A serf that finds its loom shared makes a copy before it writes.
void clone_snapshot(const PierFolder& source, const PierFolder& draft) {
  const fs::path loom = loom_path(source.own_serf_directory());
  if (!exists(loom)) return;
  const fs::path copy = loom_path(draft.own_serf_directory());
  create_directories_durably(copy.parent_path());
  share(loom, copy);
  sync_directory(copy.parent_path());
}

// Whatever is not hidden may be a mount, of a desk or of one file.
void clone_mounts(const PierFolder& source, const PierFolder& draft) {
  const auto copy = [&](const fs::path& name) {
    if (!exists(source.path() / name)) return;
    fs::copy(source.path() / name, draft.path() / name,
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  };
  bool has_mounts = false;
  for (const auto& entry : fs::directory_iterator(source.path())) {
    const fs::path name = entry.path().filename();
    if (name.native().starts_with('.') || !(entry.is_directory() || entry.is_regular_file()))
      continue;
    copy(name);
    has_mounts = true;
  }
  if (!has_mounts && !exists(source.path() / ".fief" / "mounts")) return;
  copy(fs::path(".fief") / "mounts");
  // A desk has hundreds of files, and syncing each would take seconds on many disks.
  if (syncfs(File(draft.path(), O_RDONLY).descriptor()) != 0) {
    throw_system_error("cannot write the clone's desks");
  }
}

int clone_pier(Arguments& arguments) {
  std::string from;
  std::string to;
  std::optional<uint64_t> wanted_event;
  arguments.pier(from);
  arguments.required("NEW_PIER", &to, "The folder to create");
  arguments.option("--at", "EVENT", &wanted_event, "Leave out the events after this one");
  arguments.footer(footer);
  arguments.parse();

  const PierFolder source(from);
  if (!source.identity().is_fake) {
    throw Error(fmt::format(
        "{} is a real ship, and two of it would break its networking; to move it, use mv", from));
  }
  require_new_place(to, source.path());
  const File lock = hold_still(source);
  const History history(source.log_directory());
  const uint64_t earliest = history.first_event() == 1 ? history.boot_length() : history.bases()[0];
  const uint64_t event = wanted_event.value_or(history.last_event());
  if (event < earliest || event > history.last_event()) {
    throw Error(fmt::format("{} can be cloned at events {} to {}; `king log` shows them", from,
                            earliest, history.last_event()));
  }

  Pier::create(to, source.identity(), [&](const Pier& draft) {
    clone_log(history, event, draft.log_directory());
    const bool is_latest = event == history.last_event();
    if (is_latest || examine_snapshot(source.own_serf_directory(), true).event <= event) {
      clone_snapshot(source, draft);
    }
    if (is_latest) clone_mounts(source, draft);
  });
  fmt::print("{} is {} at event {}\n", to, source.identity().ship_name, event);
  return 0;
}

const Command clone_command{"clone", "Make a new pier from a stopped fake one", clone_pier};

}  // namespace
}  // namespace fief
