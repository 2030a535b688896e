// The event log's files. An input is a flag, then damage to a real log.
//
// Without the flag, the log must give nothing that was not written to it. With it, the checksums
// are put right after the damage, and the reader must still come to no harm.
#include <fmt/core.h>
#include <xxhash.h>

#include <map>

#include "king/event_log.hpp"
#include "tests/fuzz/files.hpp"

namespace fief::fuzz {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<std::pair<fs::path, std::string>>;

constexpr uint64_t base_event = 4;
constexpr uint64_t event_count = 12;

std::string writ_of(uint64_t event) {
  return std::string(3 * event, static_cast<char>('a' + event));
}

void append(EventLog& log, int count) {
  Batch batch;
  for (uint64_t event = log.last_event() + 1; count-- > 0; ++event)
    batch.add(event, writ_of(event));
  log.append(batch);
}

// A boot sequence, a base, and three more segments, of which the last has a mark.
Files sound_files() {
  const fs::path& folder = emptied_folder();
  Batch boot;
  boot.add(1, writ_of(1));
  EventLog::create(folder, boot);
  EventLog log(folder);
  for (const int count : {3, -1, 1, 2, -1, 2, 0, 1, 2})
    count < 0 ? log.end_segment() : append(log, count);
  put_file(folder / "rock", "the state");
  record_base(folder, {folder / "rock", base_event, base_event});

  std::map<fs::path, std::string> files;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    std::string& bytes = files[path] = read_file(path);
    bytes.resize(std::min(bytes.size(), bytes.find_last_not_of('\0') + 64));
  }
  return {files.begin(), files.end()};
}

// By the offsets in docs/formats.md.
void seal_segment(std::string& bytes) {
  const auto checksum = [&](size_t at, size_t size, uint64_t salt) {
    const std::string_view part = std::string_view(bytes).substr(std::min(at, bytes.size()), size);
    return XXH3_64bits_withSeed(part.data(), part.size(), salt);
  };
  set_word(bytes, 32, checksum(0, 32, 0));
  const uint64_t salt = word_at(bytes, 24);
  for (size_t at = 40; word_at(bytes, at) != 0;) {
    const uint64_t size = word_at(bytes, at + 8);
    set_word(bytes, at + 16, checksum(at + 32, size, salt));
    set_word(bytes, at + 24, checksum(at, 24, salt));
    at += 32 + (std::min(size, bytes.size()) + 7) / 8 * 8;
  }
}

void seal_base(std::string& text) {
  const size_t end = std::min(text.find("check "), text.size());
  text.replace(end, text.size(), fmt::format("check {:016x}\n", XXH3_64bits(text.data(), end)));
}

void read_all(const History& history, bool is_forged) {
  History::Reader reader(history, history.first_event());
  for (uint64_t event = history.first_event(); event <= history.last_event(); ++event) {
    const Record record = reader.next();
    ensure(record.event == event, "an event is out of order");
    ensure(is_forged || (record.mug == event && record.writ == writ_of(event)),
           "an event has changed");
  }
  for (const uint64_t event : history.bases()) {
    const Rock rock = verify_base(history.directory(), event);
    ensure(is_forged || (rock.mug == base_event && read_file(rock.path) == "the state"),
           "a base has changed");
  }
}

void run_log(std::string_view input) {
  static const Files sound = sound_files();
  Files files = sound;
  const bool is_forged = take(input) % 2 != 0;
  while (!input.empty()) damage(files[take(input) % files.size()].second, input);
  const bool is_whole = files == sound;

  const fs::path& folder = emptied_folder();
  for (auto& [path, bytes] : files) {
    if (is_forged && path.extension() == segment_extension) seal_segment(bytes);
    if (is_forged && path.extension() == base_record_extension) seal_base(bytes);
    put_file(path, bytes);
  }
  std::optional<EventLog> log;
  try {
    read_all(log.emplace(folder), is_forged);
  } catch (const Error& error) {
    ensure(!is_whole, "a whole log is refused");
    ensure(std::strstr(error.what(), folder.c_str()) != nullptr, "an error names no file");
    return;
  }
  ensure(!is_whole || log->last_event() == event_count, "a whole log is cut short");

  // A log that opens can be added to.
  log->set_aside_torn_tail();
  append(*log, 1);
  const History later(folder);
  ensure(later.last_event() == log->last_event() && !later.has_torn_tail(), "an append is lost");
  read_all(later, is_forged);
}

std::vector<std::string> log_seeds() {
  return {{0},
          {1},
          {0, 5, 4, 90, 0, 1},
          {1, 5, 4, 76, 0, 1},
          // A batch that claims more than its file holds.
          {1, 5, 0, 0, '\xff', '\xff', 46, '\xff', 67},
          // A segment that runs on into the next one's events.
          "\377\026\026\026\026\373\373C:CCC*C:CCC*\377`C",
          // The same, where the next one is empty.
          "\377\035\274\273C\026\026\026\373\373C:CC\275\035\257\274\273CCC\357CC*`C*\357`C"};
}

}  // namespace

const Target log_target{run_log, log_seeds};

}  // namespace fief::fuzz
