// A ship's past, for reading: a start, and every event since, in order and without gaps.
//
// The start is the boot sequence or a base. The events are in segments, each named for its first
// event; the one named 1 holds the boot sequence and nothing else. This takes no lock. If the ship
// is running, it sees the events that had been written when it was opened.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "king/segment.hpp"

namespace fief {

class History {
 public:
  // Checks the last segment; the others are checked when they are read. Changes nothing.
  explicit History(std::filesystem::path directory);

  [[nodiscard]] const std::filesystem::path& directory() const { return directory_; }
  // With no events after the base, the first is one more than the last.
  [[nodiscard]] uint64_t first_event() const { return first_event_; }
  [[nodiscard]] uint64_t last_event() const { return end_.next_event - 1; }
  // 0 once the boot sequence has been trimmed away.
  [[nodiscard]] uint64_t boot_length() const { return first_event_ == 1 ? segments_[1] - 1 : 0; }
  // The first event of each segment, and the event of each base. Both are in order.
  [[nodiscard]] const std::vector<uint64_t>& segments() const { return segments_; }
  [[nodiscard]] const std::vector<uint64_t>& bases() const { return bases_; }
  // Whether a write after the last event is unfinished, or was cut short.
  [[nodiscard]] bool has_torn_tail() const { return !torn_tail_.empty(); }

  // The kernel's mug after an event, if it is on record. Requires event <= last_event().
  [[nodiscard]] std::optional<uint32_t> mug_of(uint64_t event) const;
  // The size of the events that follow the newest start.
  [[nodiscard]] uint64_t bytes_since_base() const;

  // Reads forward, holding one segment in memory.
  class Reader {
   public:
    // Requires history.first_event() <= first_event.
    Reader(const History& history, uint64_t first_event);
    // Must not be asked for an event past the last. The record lasts until the next call.
    Record next();

   private:
    const History& history_;
    std::optional<SegmentReader> segment_;
    uint64_t wanted_event_;
  };

 protected:
  void find_bases();

  std::filesystem::path directory_;
  std::vector<uint64_t> segments_;
  std::vector<uint64_t> bases_;
  uint64_t first_event_ = 0;
  SegmentPosition end_{};
  std::string torn_tail_;

 private:
  void find_end();

  std::optional<Record> last_at_open_;  // Without its writ. Spares a warm start a second reading.
};

}  // namespace fief
