// One file of the event log: a header, checksummed batches of records, then zeros.
// docs/formats.md has the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/file.hpp"
#include "common/heap.hpp"

namespace fief {

struct Record {
  uint64_t event;
  uint32_t mug;           // Of the kernel after the event; 0 in the boot sequence.
  std::string_view writ;  // The jam of [%work 0 job], as the serf was sent it.
};

// The event in a record: [date wire card], or a bare noun at the start of a boot.
Noun event_of(Heap& heap, const Record& record);

// Records that one write and one sync will commit. A batch without any is a mark: it shows that
// the batch before it was complete.
class Batch {
 public:
  Batch() { clear(); }

  void add(uint32_t mug, std::string_view writ);
  static size_t record_size(std::string_view writ);
  void clear();
  [[nodiscard]] uint32_t count() const { return count_; }
  [[nodiscard]] size_t size() const { return bytes_.size(); }

 private:
  friend class SegmentWriter;

  std::string bytes_;  // Room for the header, then the records.
  uint32_t count_ = 0;
};

// The disk had no room for a write to the log, which is as it was before.
class LogFull : public Error {
 public:
  using Error::Error;
};

// Each file of the log is named for an event.
inline constexpr const char* segment_extension = ".log";
std::filesystem::path log_file_path(const std::filesystem::path& directory, uint64_t event,
                                    std::string_view extension);
std::filesystem::path segment_path(const std::filesystem::path& directory, uint64_t first_event);
// The events of the files of one kind, in order.
std::vector<uint64_t> list_log_files(const std::filesystem::path& directory,
                                     std::string_view extension);

// The place in a segment where the next batch goes.
struct SegmentPosition {
  uint64_t salt;  // Seeds the checksums, so that no event's content can pass for a batch.
  uint64_t offset;
  uint64_t next_event;
};

class SegmentReader {
 public:
  SegmentReader(const std::filesystem::path& directory, uint64_t first_event);

  // Nothing once there is no further good batch. A record lasts as long as the reader.
  std::optional<Record> next();

  [[nodiscard]] uint64_t first_event() const { return first_event_; }

  // The rest are for when `next` has given nothing.
  [[nodiscard]] const SegmentPosition& position() const { return position_; }
  // What follows the last good batch, less the zeros at its end.
  [[nodiscard]] std::string_view remains() const;
  [[nodiscard]] bool has_later_batch() const;
  [[noreturn]] void report_damage() const;

 private:
  bool enter_batch();

  uint64_t first_event_;
  std::filesystem::path path_;
  std::string bytes_;
  SegmentPosition position_{};
  std::string_view records_;  // Those of the current batch that have not been given.
};

class SegmentWriter {
 public:
  // Makes an empty segment, durably.
  SegmentWriter(const std::filesystem::path& directory, uint64_t first_event);
  // Continues one. Everything past `position` must be zeros, or be cut off before `append`.
  SegmentWriter(const std::filesystem::path& directory, uint64_t first_event,
                SegmentPosition position);

  // Returns once the batch is durable.
  void append(Batch& batch);
  void reserve(uint64_t bytes);
  // Drops whatever follows the last good batch.
  void cut();

  [[nodiscard]] const SegmentPosition& position() const { return position_; }
  [[nodiscard]] bool is_full() const;

 private:
  void extend(uint64_t end);
  [[noreturn]] void take_back(const FileError& failure);

  uint64_t first_event_;
  SegmentPosition position_;
  File file_;
  uint64_t file_size_;
};

}  // namespace fief
