#include "king/segment.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <random>

#include "common/error.hpp"
#include "common/jam.hpp"

namespace fief {
namespace {

constexpr std::array<char, 8> log_magic{'f', 'i', 'e', 'f', '-', 'l', 'o', 'g'};
constexpr uint64_t log_version = 1;
constexpr size_t batch_alignment = 8;
// Start-up reads the whole of the last segment, so they are kept small.
constexpr uint64_t full_segment_bytes = uint64_t{4} << 20;
constexpr uint64_t page_bytes = 4096;
constexpr uint64_t zeroed_ahead_bytes = 64 * page_bytes;

// Each header ends with a checksum of the rest of it.
struct SegmentHeader {
  std::array<char, 8> magic;
  uint64_t version;
  uint64_t first_event;
  uint64_t salt;
  uint64_t check;
};

struct BatchHeader {
  uint64_t first_event;
  uint64_t records_size;
  uint64_t records_check;
  uint64_t check;
};

struct RecordHeader {
  uint32_t mug;
  uint32_t writ_size;
};

template <typename Header>
std::string_view bytes_of(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

template <typename Header>
std::optional<Header> header_at(std::string_view bytes, size_t offset) {
  if (offset + sizeof(Header) > bytes.size()) return std::nullopt;
  Header header;
  std::memcpy(&header, bytes.data() + offset, sizeof header);
  return header;
}

uint64_t checksum(std::string_view bytes, uint64_t salt) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), salt);
}

template <typename Header>
uint64_t header_checksum(const Header& header, uint64_t salt) {
  return checksum(bytes_of(header).substr(0, offsetof(Header, check)), salt);
}

std::optional<BatchHeader> batch_header_at(std::string_view bytes, size_t offset, uint64_t salt) {
  const auto header = header_at<BatchHeader>(bytes, offset);
  if (!header || header->check != header_checksum(*header, salt)) return std::nullopt;
  return header;
}

uint64_t round_up(uint64_t size, uint64_t unit) { return (size + unit - 1) / unit * unit; }

SegmentPosition create_segment(const std::filesystem::path& directory, uint64_t first_event) {
  std::random_device entropy;
  const uint64_t salt = std::uniform_int_distribution<uint64_t>()(entropy);
  SegmentHeader header{log_magic, log_version, first_event, salt, 0};
  header.check = header_checksum(header, 0);
  write_file_durably(segment_path(directory, first_event), bytes_of(header));
  return {salt, sizeof header, first_event};
}

}  // namespace

Noun event_of(Heap& heap, const Record& record) {
  if (const auto event = slot(try_cue(heap, record.writ).value_or(Noun()), 7)) return *event;
  throw Error(fmt::format("event {} in the log is not an event; run `king check`", record.event));
}

void Batch::add(uint32_t mug, std::string_view writ) {
  bytes_ += bytes_of(RecordHeader{mug, static_cast<uint32_t>(writ.size())});
  bytes_ += writ;
  ++count_;
}

size_t Batch::record_size(std::string_view writ) { return sizeof(RecordHeader) + writ.size(); }

void Batch::clear() {
  if (bytes_.capacity() > full_segment_bytes) std::string().swap(bytes_);
  bytes_.assign(sizeof(BatchHeader), '\0');
  count_ = 0;
}

std::filesystem::path log_file_path(const std::filesystem::path& directory, uint64_t event,
                                    std::string_view extension) {
  return directory / fmt::format("{:020}{}", event, extension);
}

std::filesystem::path segment_path(const std::filesystem::path& directory, uint64_t first_event) {
  return log_file_path(directory, first_event, segment_extension);
}

std::vector<uint64_t> list_log_files(const std::filesystem::path& directory,
                                     std::string_view extension) {
  std::vector<uint64_t> events;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    const std::string name = entry.path().filename();
    uint64_t event = 0;
    std::from_chars(name.data(), name.data() + name.size(), event);
    if (event != 0 && entry.path() == log_file_path(directory, event, extension))
      events.push_back(event);
  }
  std::ranges::sort(events);
  return events;
}

SegmentReader::SegmentReader(const std::filesystem::path& directory, uint64_t first_event)
    : first_event_(first_event),
      path_(segment_path(directory, first_event)),
      bytes_(read_file(path_)) {
  position_.next_event = first_event;
  const auto header = header_at<SegmentHeader>(bytes_, 0);
  if (!header || header->magic != log_magic) report_damage();
  if (header->version != log_version) {
    throw Error(
        fmt::format("{} is in log format {}, but this Fief reads format {}; if no newer Fief wrote "
                    "it, it is damaged at event {}",
                    path_.string(), header->version, log_version, first_event));
  }
  if (header->check != header_checksum(*header, 0) || header->first_event != first_event) {
    report_damage();
  }
  position_ = {header->salt, sizeof *header, first_event};
}

bool SegmentReader::enter_batch() {
  const auto header = batch_header_at(bytes_, position_.offset, position_.salt);
  if (!header) return false;
  if (header->first_event != position_.next_event) report_damage();
  const size_t start = position_.offset + sizeof *header;
  const auto records = std::string_view(bytes_).substr(start, header->records_size);
  if (records.size() != header->records_size) return false;
  if (checksum(records, position_.salt) != header->records_check) return false;
  records_ = records;
  position_.offset = round_up(start + records.size(), batch_alignment);
  return true;
}

std::optional<Record> SegmentReader::next() {
  while (records_.empty()) {
    if (!enter_batch()) return std::nullopt;
  }
  const auto header = header_at<RecordHeader>(records_, 0);
  if (!header || header->writ_size > records_.size() - sizeof *header) report_damage();
  const auto writ = records_.substr(sizeof *header, header->writ_size);
  records_.remove_prefix(sizeof *header + writ.size());
  return Record{position_.next_event++, header->mug, writ};
}

std::string_view SegmentReader::remains() const {
  const size_t end = bytes_.find_last_not_of('\0') + 1;
  if (end <= position_.offset) return {};
  return std::string_view(bytes_).substr(position_.offset, end - position_.offset);
}

bool SegmentReader::has_later_batch() const {
  const size_t size = remains().size();
  for (size_t distance = batch_alignment; distance < size; distance += batch_alignment) {
    // A header is enough: no batch is begun before the one ahead of it is durable.
    if (batch_header_at(bytes_, position_.offset + distance, position_.salt)) return true;
  }
  return false;
}

void SegmentReader::report_damage() const {
  throw Error(
      fmt::format("the event log is damaged or incomplete at event {} ({}, byte {}); restore that "
                  "file from a copy",
                  position_.next_event, path_.string(), position_.offset));
}

SegmentWriter::SegmentWriter(const std::filesystem::path& directory, uint64_t first_event)
    : SegmentWriter(directory, first_event, create_segment(directory, first_event)) {}

SegmentWriter::SegmentWriter(const std::filesystem::path& directory, uint64_t first_event,
                             SegmentPosition position)
    : first_event_(first_event),
      position_(position),
      file_(segment_path(directory, first_event), O_WRONLY),
      file_size_(file_.size()) {}

bool SegmentWriter::is_full() const {
  return position_.offset >= full_segment_bytes && position_.next_event != first_event_;
}

void SegmentWriter::append(Batch& batch) {
  const auto records = std::string_view(batch.bytes_).substr(sizeof(BatchHeader));
  BatchHeader header{position_.next_event, records.size(), checksum(records, position_.salt), 0};
  header.check = header_checksum(header, position_.salt);
  std::memcpy(batch.bytes_.data(), &header, sizeof header);

  const uint64_t end = round_up(position_.offset + batch.size(), batch_alignment);
  try {
    file_.write_at(position_.offset, batch.bytes_);
    if (end > file_size_) extend(end);
  } catch (const FileError& failure) {
    take_back(failure);
  }
  try {
    file_.sync();
  } catch (const Error&) {
    // The cache may hold bytes that the disk never will. The next start must not build on them.
    file_.try_truncate(position_.offset);
    throw;
  }
  position_.offset = end;
  position_.next_event += batch.count();
}

void SegmentWriter::reserve(uint64_t bytes) {
  try {
    file_.allocate(position_.offset + bytes);
  } catch (const FileError& failure) {
    take_back(failure);
  }
  file_size_ = std::max(file_size_, position_.offset + bytes);
}

// The cut is synced, since an event that has been refused must not turn up after a crash.
void SegmentWriter::take_back(const FileError& failure) {
  if (file_.size() != position_.offset) cut();
  if (failure.is_disk_full()) throw LogFull(failure.what());
  throw Error(failure.what());
}

// Overwriting zeros changes no metadata, so a sync need not go through the file system's journal.
// They are written a page at a time: one large write gets large cache units, slower to write back.
void SegmentWriter::extend(uint64_t end) {
  static constexpr std::array<char, page_bytes> zeros{};
  file_size_ = end;
  const uint64_t goal = std::min(end + zeroed_ahead_bytes, full_segment_bytes);
  while (file_size_ < goal) {
    const uint64_t count = page_bytes - file_size_ % page_bytes;
    file_.write_at(file_size_, {zeros.data(), count});
    file_size_ += count;
  }
}

void SegmentWriter::cut() {
  file_.truncate(position_.offset);
  file_.sync();
  file_size_ = position_.offset;
}

}  // namespace fief
