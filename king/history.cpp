#include "king/history.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/error.hpp"
#include "king/base.hpp"

namespace fief {

History::History(std::filesystem::path directory)
    : directory_(std::move(directory)), segments_(list_log_files(directory_, segment_extension)) {
  if (!segments_.empty()) first_event_ = segments_.front();
  find_bases();
  if (first_event_ == 1 ? segments_.size() < 2 : segments_.empty() || bases_.empty()) {
    throw Error(fmt::format("the event log in {} is missing a file; restore it from a copy",
                            directory_.string()));
  }
  find_end();
}

void History::find_bases() {
  bases_ = list_log_files(directory_, base_record_extension);
  // A crash in trimming can leave one whose events are gone.
  std::erase_if(bases_, [this](uint64_t event) { return event + 1 < first_event_; });
}

void History::find_end() {
  for (;;) {
    SegmentReader last(directory_, segments_.back());
    while (const auto record = last.next()) last_at_open_ = {record->event, record->mug, {}};
    const uint64_t offset_before = std::exchange(end_, last.position()).offset;
    torn_tail_ = last.remains();
    if (torn_tail_.empty() || !last.has_later_batch()) break;
    // A running king may have filled the gap since it was read.
    if (end_.offset == offset_before) last.report_damage();
  }
  // A king that was killed, or is running, may have written what it has not synced.
  File(segment_path(directory_, segments_.back()), O_RDONLY).sync();
  sync_directory(directory_);
  if (!bases_.empty() && bases_.back() > last_event()) {
    throw Error(
        fmt::format("the event log in {} has lost events: it ends at {}, but has a base at {}",
                    directory_.string(), last_event(), bases_.back()));
  }
}

std::optional<uint32_t> History::mug_of(uint64_t event) const {
  if (event < first_event_) return mug_of_base(directory_, event);
  const bool is_at_hand = last_at_open_ && last_at_open_->event == event;
  const uint32_t mug = is_at_hand ? last_at_open_->mug : Reader(*this, event).next().mug;
  return mug != 0 ? std::optional(mug) : std::nullopt;
}

uint64_t History::bytes_since_base() const {
  const uint64_t start = bases_.empty() ? boot_length() : bases_.back();
  uint64_t bytes = end_.offset;
  for (const uint64_t first : segments_) {
    if (first > start && first != segments_.back())
      bytes += file_size(segment_path(directory_, first));
  }
  return bytes;
}

History::Reader::Reader(const History& history, uint64_t first_event)
    : history_(history), wanted_event_(first_event) {
  ensure(first_event >= history.first_event_, "a trimmed event is being read");
  segment_.emplace(history.directory_, *--std::ranges::upper_bound(history.segments_, first_event));
}

Record History::Reader::next() {
  for (;;) {
    while (const auto record = segment_->next()) {
      const bool must_be_last = std::ranges::binary_search(history_.segments_, record->event + 1);
      if (must_be_last && segment_->next()) segment_->report_damage();
      if (record->event < wanted_event_) continue;
      ++wanted_event_;
      return *record;
    }
    const uint64_t following = segment_->position().next_event;
    if (following == segment_->first_event() ||
        !std::ranges::binary_search(history_.segments_, following)) {
      segment_->report_damage();
    }
    segment_.emplace(history_.directory_, following);
  }
}

}  // namespace fief
