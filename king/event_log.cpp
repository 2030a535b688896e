#include "king/event_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <ctime>
#include <utility>

#include "common/error.hpp"

namespace fief {

void EventLog::create(const std::filesystem::path& directory, Batch& boot_sequence) {
  create_directories_durably(directory);
  SegmentWriter(directory, 1).append(boot_sequence);
  const SegmentWriter next(directory, 1 + boot_sequence.count());
}

EventLog::EventLog(std::filesystem::path directory) : directory_(std::move(directory)) {
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator(directory_, failure)) {
    const std::string name = entry.path().filename();
    uint64_t first = 0;
    std::from_chars(name.data(), name.data() + name.size(), first);
    if (entry.path() == segment_path(directory_, first)) first_events_.push_back(first);
  }
  if (failure)
    throw Error(fmt::format("cannot read {}: {}", directory_.string(), failure.message()));
  std::ranges::sort(first_events_);
  if (first_events_.size() < 2 || first_events_[0] != 1) {
    throw Error(fmt::format("the event log in {} is missing a file", directory_.string()));
  }

  SegmentReader last(directory_, first_events_.back());
  while (const auto record = last.next()) last_at_open_ = {record->event, record->mug, {}};
  torn_tail_ = last.remains();
  if (!torn_tail_.empty() && last.has_later_batch()) last.report_damage();
  writer_.emplace(directory_, first_events_.back(), last.position());
}

uint32_t EventLog::mug_of(uint64_t event) const {
  if (last_at_open_ && last_at_open_->event == event) return last_at_open_->mug;
  return Reader(*this, event).next().mug;
}

std::optional<std::filesystem::path> EventLog::set_aside_torn_tail() {
  if (torn_tail_.empty()) return std::nullopt;
  auto path = directory_ / fmt::format("{}-{}.torn", last_event() + 1, std::time(nullptr));
  write_file_durably(path, std::exchange(torn_tail_, {}));
  writer_->cut();
  return path;
}

void EventLog::append(Batch& batch) {
  ensure(torn_tail_.empty(), "an append would overwrite a torn tail");
  if (std::exchange(has_failed_, true)) throw Error("the event log has failed and takes no more");
  if (writer_->is_full()) {
    const uint64_t first = last_event() + 1;
    writer_ = SegmentWriter(directory_, first);
    first_events_.push_back(first);
  }
  writer_->append(batch);
  batch.clear();
  has_failed_ = false;
}

EventLog::Reader::Reader(const EventLog& log, uint64_t first_event)
    : log_(log), wanted_event_(first_event) {
  segment_.emplace(log.directory_, *--std::ranges::upper_bound(log.first_events_, first_event));
}

Record EventLog::Reader::next() {
  for (;;) {
    while (const auto record = segment_->next()) {
      if (record->event < wanted_event_) continue;
      ++wanted_event_;
      return *record;
    }
    const uint64_t following = segment_->position().next_event;
    if (following == segment_->first_event() ||
        !std::ranges::binary_search(log_.first_events_, following)) {
      segment_->report_damage();
    }
    segment_.emplace(log_.directory_, following);
  }
}

}  // namespace fief
