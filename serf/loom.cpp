#include "serf/loom.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <utility>

#include "common/protocol.hpp"
#include "common/thread.hpp"
#include "serf/jam_file.hpp"
#include "serf/signals.hpp"

namespace fief {
namespace {

// A start checks this much of the end of the file, and the rest is checked as it is used.
constexpr uint64_t start_check_bytes = uint64_t{96} << 20;

// A file smaller than this is not worth rewriting.
constexpr uint64_t tiny_file_bytes = uint64_t{1} << 20;
// One smaller than this takes no longer to compact than a save does, so the save waits for it.
constexpr uint64_t small_file_bytes = uint64_t{4} << 20;
// A state can shrink while its file hardly grows. Looking for that gets this share of the time.
constexpr int weighing_time_share = 100;
// Stands for the time of a weighing until there has been one.
constexpr uint64_t weighed_bytes_per_second = uint64_t{2} << 30;

File lock(const std::filesystem::path& folder) {
  create_directories_durably(folder);
  File file(folder, O_RDONLY | O_DIRECTORY);
  if (!file.try_lock(std::chrono::seconds(1)))
    throw Error("another serf is using " + folder.string());
  return file;
}

}  // namespace

Loom::Loom(const std::filesystem::path& directory, bool is_read_only)
    : path_(loom_path(directory)), is_read_only_(is_read_only), lock_(lock(folder())) {
  // Whatever else is here, a serf was killed while it was writing.
  for (const auto& entry : std::filesystem::directory_iterator(folder())) {
    if (entry.path() != path_) remove_tree(entry.path());
  }
  handle_faults(LoomMapping::recover);
}

Loom::~Loom() = default;

std::optional<Snapshot> Loom::load() {
  if (!std::filesystem::exists(path_)) return std::nullopt;
  open_file();
  const LoomIndex index = read_index(file_, start_check_bytes);
  mapping_.emplace(file_, std::span(index.extents).first(index.unchecked_count));
  root_ = index.root;
  end_ = root_.end;
  next_weighing_ = Clock::now() + std::chrono::seconds(weighing_time_share * end_.length /
                                                       weighed_bytes_per_second);
  return root_.snapshot;
}

Noun Loom::load_jam(const std::filesystem::path& path) {
  prepare_to_write();
  return read_jam_file(path, file(), end_, folder());
}

void Loom::open_file() { file_ = File(path_, is_read_only_ ? O_RDONLY : O_RDWR); }

// This process has written every byte of the file, so there are none to check.
void Loom::map_new_file() {
  draft_.reset();
  open_file();
  mapping_.emplace(file_);
}

void Loom::prepare_to_write() {
  if (!mapping_) {
    mapping_.emplace(draft_.emplace(path_).file());
  } else if (!draft_ && std::filesystem::hard_link_count(path_) > 1) {
    // The file is shared with a clone of this pier.
    compaction_.reset();
    copy_file_durably(path_, path_);
    open_file();
    const std::optional<LoomIndex> index = read_index(file_, {.end = end_, .snapshot = {}}, 0);
    if (!index) throw UnusableLoom("the snapshot " + path_.string() + " is damaged");
    mapping_.emplace(file_, index->extents);
  }
  if (!std::exchange(has_written_, true) && !draft_) {
    // The last serf may have been killed with spilled nouns, or before it had synced.
    file_.truncate(end_.length);
    sync_directory(folder());
  }
}

Snapshot Loom::spill(Heap& heap, const Snapshot& snapshot) try {
  prepare_to_write();
  LoomWriter writer(file(), end_, heap.bytes_used());
  Mover mover(writer, heap.begin(), folder());
  Snapshot moved;
  try {
    moved = mover.move(snapshot);
    end_ = writer.flush();
  } catch (...) {
    file().try_truncate(end_.length);  // Gives the room back to the event log.
    throw;
  }
  heap.collect(mover, heap.begin());
  return moved;
} catch (const FileError& error) {
  throw SaveRefused(error);
}

void Loom::save(Heap& heap, const Snapshot& snapshot) {
  if (root_.number == 0 || snapshot.event != root_.snapshot.event || end_ != root_.end) {
    root_.snapshot = spill(heap, snapshot);
    root_.end = end_;
    if (draft_) root_.live_bytes = end_.length;
    write_root(file(), root_);
    if (draft_) {
      draft_->commit();
      map_new_file();
    }
    if (compaction_) compaction_->follow(root_);
  }

  if (std::exchange(wants_compaction_, false)) {
    compaction_.reset();
    compaction_ = std::make_unique<Compaction>(path_, root_, Compaction::Cause::request);
    return finish_compaction(heap);
  }
  if (compaction_ && compaction_->is_done()) finish_compaction(heap);
  if (!compaction_ && has_written_) start_compaction_if_due();
  // Waiting bounds the file however fast it is written, and however briefly the ship runs.
  const bool is_overdue = end_.length > 3 * root_.live_bytes;
  if (compaction_ && (is_overdue || end_.length < small_file_bytes)) finish_compaction(heap);
}

bool Loom::settle(Heap& heap) {
  if (!compaction_) return true;
  if (!compaction_->is_done()) return false;
  // The new file lacks what has been spilled, until the next save.
  if (end_ != root_.end) return true;
  finish_compaction(heap);
  return false;
}

void Loom::start_compaction_if_due() {
  const bool has_grown = end_.length >= 2 * root_.live_bytes;
  if (end_.length < tiny_file_bytes || (!has_grown && Clock::now() < next_weighing_)) return;
  compaction_ = std::make_unique<Compaction>(
      path_, root_, has_grown ? Compaction::Cause::growth : Compaction::Cause::time);
}

void Loom::finish_compaction(Heap& heap) {
  std::unique_ptr<Compaction> compaction = std::move(compaction_);
  std::optional<LoomRoot> compacted;
  uint64_t live_bytes = end_.length;
  try {
    compacted = compaction->finish();
    live_bytes = compaction->live_bytes();
  } catch (const FileError& error) {
    if (compaction->cause() == Compaction::Cause::request) throw SaveRefused(error);
    fmt::print(stderr, "serf: the loom will be compacted later: {}\n", error.what());
  }
  next_weighing_ = Clock::now() + weighing_time_share * compaction->duration();

  if (compacted) {
    compaction->commit();
    heap.collect(compaction->moves(), loom_byte(0));
    root_ = *compacted;
    end_ = root_.end;
    map_new_file();
    // Closing a large file that has lost its name takes a while.
    disposal_ = start_thread([spent = std::move(compaction)]() mutable { spent.reset(); });
  } else if (compaction->cause() == Compaction::Cause::growth) {
    root_.live_bytes = live_bytes;
    // Or else a ship that runs for one save at a time would weigh at each.
    if (end_.length >= small_file_bytes) write_root(file(), root_);
  }
}

void Loom::release_pages() const {
  if (mapping_) mapping_->release();
}

}  // namespace fief
