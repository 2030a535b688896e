// The event log: every event the ship has accepted, in order, without gaps.
//
// It is a folder of segments, each named for its first event. The first holds the boot sequence
// and nothing else. Only one batch is ever unsynced, so a bad batch is a torn write if it is the
// last, and damage otherwise. After a failed append we cannot know what is on disk, so the log
// refuses any more. One thread at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "king/segment.hpp"

namespace fief {

class EventLog {
 public:
  static void create(const std::filesystem::path& directory, Batch& boot_sequence);

  // Checks the last segment; the others are checked when they are read. Changes nothing.
  explicit EventLog(std::filesystem::path directory);

  [[nodiscard]] uint64_t last_event() const { return writer_->position().next_event - 1; }
  [[nodiscard]] uint64_t boot_length() const { return first_events_[1] - 1; }
  // Requires 1 <= event <= last_event().
  [[nodiscard]] uint32_t mug_of(uint64_t event) const;

  // Moves a torn last batch to a file of its own, and gives that file's path. Call this before the
  // first append, once it is known that no snapshot includes the batch.
  std::optional<std::filesystem::path> set_aside_torn_tail();
  // Returns once the batch is durable, and clears it.
  void append(Batch& batch);

  // Reads forward, holding one segment in memory.
  class Reader {
   public:
    Reader(const EventLog& log, uint64_t first_event);
    // Must not be asked for an event past the last. The record lasts until the next call.
    Record next();

   private:
    const EventLog& log_;
    std::optional<SegmentReader> segment_;
    uint64_t wanted_event_;
  };

 private:
  std::filesystem::path directory_;
  std::vector<uint64_t> first_events_;  // Of each segment, in order.
  std::optional<SegmentWriter> writer_;
  std::optional<Record> last_at_open_;  // Without its writ. Spares a warm start a second reading.
  std::string torn_tail_;
  bool has_failed_ = false;
};

}  // namespace fief
