#include "king/event_log.hpp"

#include <fmt/core.h>

#include <ctime>
#include <utility>

#include "common/error.hpp"

namespace fief {

namespace fs = std::filesystem;

void EventLog::create(const fs::path& directory, Batch& boot_sequence) {
  create_directories_durably(directory);
  SegmentWriter(directory, 1).append(boot_sequence);
  const SegmentWriter next(directory, 1 + boot_sequence.count());
}

void EventLog::create(const fs::path& directory, const Rock& base) {
  create_directories_durably(directory);
  record_base(directory, base);
  const SegmentWriter next(directory, base.event + 1);
}

EventLog::EventLog(fs::path directory)
    : History(std::move(directory)), writer_(directory_, segments_.back(), end_) {}

std::optional<fs::path> EventLog::set_aside_torn_tail() {
  if (torn_tail_.empty()) return std::nullopt;
  auto path = directory_ / fmt::format("{}-{}.torn", last_event() + 1, std::time(nullptr));
  write_file_durably(path, std::exchange(torn_tail_, {}));
  writer_.cut();
  return path;
}

template <typename Change>
void EventLog::change(const Change& make) {
  ensure(torn_tail_.empty(), "a write would cover a torn tail");
  if (std::exchange(has_failed_, true)) throw Error("the event log has failed and takes no more");
  try {
    make();
  } catch (const LogFull&) {
    has_failed_ = false;
    throw;
  }
  has_failed_ = false;
}

void EventLog::append(Batch& batch) {
  change([&] {
    if (writer_.is_full()) begin_segment();
    writer_.append(batch);
  });
  end_ = writer_.position();
  batch.clear();
}

void EventLog::reserve(uint64_t bytes) {
  change([&] {
    if (writer_.is_full()) begin_segment();
    writer_.reserve(bytes);
  });
}

void EventLog::end_segment() {
  if (segments_.back() > last_event()) return;
  change([&] {
    writer_.cut();
    begin_segment();
  });
}

void EventLog::begin_segment() {
  const uint64_t first = last_event() + 1;
  try {
    writer_ = SegmentWriter(directory_, first);
  } catch (const FileError& error) {
    // Once the file has its name, no event may go into the one before it.
    if (error.is_disk_full() && !exists(segment_path(directory_, first)))
      throw LogFull(error.what());
    throw;
  }
  segments_.push_back(first);
  end_ = writer_.position();
}

void EventLog::trim(size_t kept_count) {
  find_bases();
  const uint64_t oldest_kept = bases_.size() < kept_count ? 0 : bases_[bases_.size() - kept_count];
  // Oldest first, and one at a time, so that a crash leaves no gap.
  while (segments_.size() > 1 && segments_[1] <= oldest_kept + 1) {
    remove_tree(segment_path(directory_, segments_[0]));
    sync_directory(directory_);
    segments_.erase(segments_.begin());
    first_event_ = segments_[0];
  }
  for (const uint64_t event : list_log_files(directory_, base_record_extension)) {
    if (event < oldest_kept) remove_tree(log_file_path(directory_, event, base_record_extension));
  }
  sync_directory(directory_);
  find_bases();
  // A crash may also have left a rock that never got its record.
  for (const uint64_t event : list_log_files(directory_, base_rock_extension)) {
    const bool is_kept = exists(log_file_path(directory_, event, base_record_extension));
    if (!is_kept) remove_tree(log_file_path(directory_, event, base_rock_extension));
  }
}

}  // namespace fief
