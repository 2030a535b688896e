// The event log: a History that grows at one end and is trimmed at the other.
//
// Only one batch is ever unsynced, so a bad batch is a torn write if it is the last, and damage
// otherwise. After a failed sync we cannot know what is on disk, so the log refuses any more.
// Its owner holds the pier's lock. One thread at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "king/base.hpp"
#include "king/history.hpp"

namespace fief {

class EventLog : public History {
 public:
  static void create(const std::filesystem::path& directory, Batch& boot_sequence);
  // Moves the rock's file, which must be synced, into the log.
  static void create(const std::filesystem::path& directory, const Rock& base);

  // Changes nothing.
  explicit EventLog(std::filesystem::path directory);

  // Moves a torn last batch to a file of its own, and gives that file's path. Call this before the
  // first append, once it is known that no snapshot includes the batch.
  std::optional<std::filesystem::path> set_aside_torn_tail();

  // After LogFull, these three have changed nothing and can be tried again.
  // Returns once the batch is durable, and clears it.
  void append(Batch& batch);
  // Takes room on the disk for this many more bytes.
  void reserve(uint64_t bytes);
  // Makes the next event the first of a segment, so that the log can be trimmed just there.
  void end_segment();

  // Takes up the bases that have been recorded. Then deletes all but the newest `kept_count`
  // starts, of which the boot sequence is one, and the events that only those need.
  void trim(size_t kept_count);

 private:
  template <typename Change>
  void change(const Change& make);
  void begin_segment();

  SegmentWriter writer_;
  bool has_failed_ = false;
};

}  // namespace fief
