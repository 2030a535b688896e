#include "king/vere/source_pier.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "common/error.hpp"
#include "common/protocol.hpp"

namespace fief::vere {
namespace {

namespace fs = std::filesystem;

constexpr int newest_log_format = 3;

// The numbers N, in order, of a folder's entries that are called PREFIX N SUFFIX.
std::vector<uint64_t> numbered(const fs::path& folder, std::string_view prefix,
                               std::string_view suffix) {
  std::vector<uint64_t> numbers;
  if (!fs::is_directory(folder)) return numbers;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    uint64_t number = 0;
    if (name.starts_with(prefix)) std::from_chars(&name[prefix.size()], &name[name.size()], number);
    if (name == fmt::format("{}{}{}", prefix, number, suffix)) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

// LMDB trusts its file, and dies of a signal if that is damaged or cut short. So a child goes
// through it first.
void require_readable(const fs::path& directory) {
  const pid_t child = fork();
  if (child < 0) throw_system_error("cannot check " + directory.string());
  if (child == 0) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    try {
      const Database database(directory, Database::Mode::read);
      std::ignore = database.meta("who");
      database.for_each_event(0, [](const Event& event) {
        [[maybe_unused]] const volatile char last_byte = event.jammed.back();
        return true;
      });
    } catch (const Error&) {  // The parent will meet the same.
    }
    _exit(EXIT_SUCCESS);
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) {
    throw Error((directory / "data.mdb").string() +
                " is damaged or cut short; restore it from a backup");
  }
}

}  // namespace

SourcePier::SourcePier(fs::path path) : path_(std::move(path)) {
  if (!fs::exists(path_ / ".urb/log/data.mdb")) {
    const bool is_ours = fs::exists(path_ / ".fief");
    throw Error(path_.string() + (is_ours
                                      ? " is already a pier of Fief's; run it as it is"
                                      : " is not a pier of Vere's: it has no .urb/log/data.mdb"));
  }
  lock();
  require_readable(path_ / ".urb/log");
  read_identity();
  find_epochs();
  survey_events();
}

// Vere takes a write lock on this byte, and deletes the file when it stops.
void SourcePier::lock() {
  if (!fs::exists(path_ / ".vere.lock")) return;
  lock_ = File(path_ / ".vere.lock", O_RDONLY);
  struct flock range = {
      .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1, .l_pid = 0};
  if (fcntl(lock_.descriptor(), F_SETLK, &range) == 0) return;
  throw Error(
      fmt::format("Vere is running {}; stop it first, with |exit or Ctrl-D", path_.string()));
}

void SourcePier::read_identity() {
  const Database top(path_ / ".urb/log", Database::Mode::read);
  const auto version = top.meta("version");
  const auto who = top.meta("who");
  const auto fake = top.meta("fake");
  if (!version || version->size() != 1 || !who || !fake) {
    throw Error(fmt::format("the log of {} does not say which ship it is: its boot never began",
                            path_.string()));
  }
  if (version->front() != newest_log_format) {
    throw Error(fmt::format("the log of {} is in Vere's format {}, but Fief reads format {}; {}",
                            path_.string(), int{version->front()}, newest_log_format,
                            version->front() < newest_log_format
                                ? "run it once with Vere 3 or 4 first"
                                : "get a newer Fief"));
  }
  ship_ = *who;
  is_fake_ = fake->empty();
}

// Vere too passes over an epoch that it had not finished making.
void SourcePier::find_epochs() {
  for (const uint64_t base : numbered(path_ / ".urb/log", "0i", "")) {
    const fs::path directory = path_ / ".urb/log" / fmt::format("0i{}", base);
    if (fs::exists(directory / "epoc.txt") && fs::exists(directory / "data.mdb")) {
      epochs_.push_back({base, directory});
    }
  }
  if (epochs_.empty()) throw Error(fmt::format("the log of {} has no epoch", path_.string()));
}

// Only the newest run of events that has no gap is of use.
void SourcePier::survey_events() {
  for (const Epoch& epoch : epochs_) {
    require_readable(epoch.directory);
    if (epoch.base != last_event_) first_event_ = epoch.base + 1;
    last_event_ = epoch.base;
    Database(epoch.directory, Database::Mode::read).for_each_event(0, [&](const Event& event) {
      if (event.number == ++last_event_) return true;
      throw Error(fmt::format("{} lacks event {}; restore it from a backup",
                              epoch.directory.string(), last_event_));
    });
  }
}

void SourcePier::for_each_event(uint64_t first,
                                const std::function<bool(const Event&)>& visit) const {
  bool wants_more = true;
  for (const Epoch& epoch : epochs_) {
    if (epoch.base + 1 < first_event_ || !wants_more) continue;
    Database(epoch.directory, Database::Mode::read).for_each_event(first, [&](const Event& event) {
      return wants_more = visit(event);
    });
  }
}

std::vector<uint64_t> SourcePier::rocks() const {
  std::vector<uint64_t> events = numbered(rock_path(path_, 0).parent_path(), "", ".jam");
  std::erase_if(events, [this](uint64_t event) {
    return event == 0 || event + 1 < first_event_ || event > last_event_;
  });
  return events;
}

}  // namespace fief::vere
