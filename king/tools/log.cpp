// `king log`: a pier's events as text. It takes no lock, so the ship may be running.
#include <fmt/core.h>
#include <sys/inotify.h>

#include <algorithm>
#include <ctime>
#include <deque>
#include <thread>

#include "common/command.hpp"
#include "common/error.hpp"
#include "common/noun_text.hpp"
#include "king/history.hpp"
#include "king/pier.hpp"
#include "king/tools/logged_event.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;

constexpr auto examples = R"(Examples:
  king log PIER -n 20
  king log PIER --from 100 --to 120 --width 2000
  king log PIER --wire /e --card request --since '2026-05-01 09:30'
  king log PIER --follow --json)";

constexpr uint64_t max_width = uint64_t{64} << 20;
constexpr uint64_t usual_followed_count = 10;

std::string trimmed(std::string_view typed, const char* outer = " \t\r\n") {
  const std::string text(without_bom(typed));
  const size_t start = text.find_first_not_of(outer);
  return start == std::string::npos ? ""
                                    : text.substr(start, text.find_last_not_of(outer) + 1 - start);
}

Time parse_time(const std::string& typed) {
  const std::string text = trimmed(typed);
  for (const char* format : {"%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y-%m-%dT%R", "%Y-%m-%d %R", "%Y-%m-%d",
                             "~%Y.%m.%d..%H.%M.%S", "~%Y.%m.%d"}) {
    std::tm parts{};
    const char* rest = strptime(text.c_str(), format, &parts);
    if (rest == nullptr) continue;
    char* end = nullptr;
    const double fraction = *rest == '.' && text[0] != '~' ? std::strtod(rest, &end) : 0;
    const std::string_view zone = end != nullptr ? end : rest;
    const int day = parts.tm_mday;
    const std::time_t seconds = timegm(&parts);  // This turns 30 February into a day in March.
    if ((!zone.empty() && zone != "Z") || parts.tm_mday != day || fraction >= 1) continue;
    if (parts.tm_year < 70 || parts.tm_year > 300) break;
    return std::chrono::system_clock::from_time_t(seconds) +
           std::chrono::round<std::chrono::microseconds>(fraction * 1s);
  }
  throw Error(fmt::format("cannot read the time '{}'; write it in UTC, as 2026-05-01T09:30", text));
}

struct Options {
  explicit Options(Arguments& arguments);

  [[nodiscard]] bool has_filter() const {
    return !wires.empty() || !cards.empty() || since || until;
  }
  [[nodiscard]] bool admits(const LoggedEvent& event) const;

  std::string pier;
  std::optional<uint64_t> from;
  uint64_t to = UINT64_MAX;
  std::optional<uint64_t> count;
  std::vector<std::string> wires;
  std::vector<std::string> cards;
  std::optional<Time> since;
  std::optional<Time> until;
  uint64_t width = 200;
  bool follows = false;
  bool is_json = false;
};

Options::Options(Arguments& arguments) {
  std::string since_text;
  std::string until_text;
  arguments.pier(pier);
  arguments.option("--from", "EVENT", &from, "The first event to show");
  arguments.option("--to", "EVENT", &to, "The last event to show");
  arguments.option("-n,--last", "N", &count, "Only the last N of those that match");
  arguments.option("--wire", "PATH", &wires, "Only events on this wire or below it; repeatable");
  arguments.option("--card", "TAG", &cards, "Only events with this card; repeatable");
  arguments.option("--since", "TIME", &since_text, "Only events from this time on, in UTC");
  arguments.option("--until", "TIME", &until_text, "Only events before this time");
  arguments.option("--width", "N", &width,
                   "Cut each event's data at N bytes of text (default 200)");
  arguments.flag("-f,--follow", follows, "Show the last ten, then each new event, until Ctrl-C");
  arguments.flag("--json", is_json, "Print one JSON object on each line");
  arguments.footer(examples);
  arguments.parse();

  if (from.value_or(1) > to) throw Error("--to must be at least 1, and not before --from");
  if (width > max_width) throw Error(fmt::format("--width must be at most {}", max_width));
  if (arguments.has("--since")) since = parse_time(since_text);
  if (arguments.has("--until")) until = parse_time(until_text);
  if (follows && !from && !count && !since) count = usual_followed_count;
  const auto is_blank = [](const std::string& text) { return trimmed(text).empty(); };
  if (std::ranges::any_of(wires, is_blank) || std::ranges::any_of(cards, is_blank)) {
    throw Error("--wire and --card cannot be empty; give one such as /e/http-server or request");
  }
  for (std::string& card : cards) card = trimmed(card, " \t\r\n%");
  for (std::string& wire : wires) {
    wire = trimmed(wire, " \t\r\n/");
    if (!wire.empty()) wire.insert(0, "/");
  }
}

bool Options::admits(const LoggedEvent& event) const {
  if (!event.time) return !has_filter();
  const auto has_wire = [&](const std::string& wire) { return event.is_under(wire); };
  const auto has_card = [&](const std::string& card) { return to_text(event.card) == card; };
  return (wires.empty() || std::ranges::any_of(wires, has_wire)) &&
         (cards.empty() || std::ranges::any_of(cards, has_card)) &&
         (!since || *event.time >= *since) && (!until || *event.time < *until);
}

// Prints those from `first` on that match, or only the last `count` of them.
void print_events(const Options& options, const History& history, uint64_t first,
                  std::optional<uint64_t> count) {
  const uint64_t last = std::min(options.to, history.last_event());
  if (count && !options.has_filter() && *count <= last) first = std::max(first, last - *count + 1);
  if (first < history.first_event()) {
    fmt::print(stderr, "king: events before {} have been trimmed away\n", history.first_event());
    first = history.first_event();
  }
  if (first > last) return;

  Heap heap;
  std::deque<std::string> held;
  History::Reader reader(history, first);
  for (uint64_t number = first; number <= last; ++number) {
    if (heap.is_collection_due()) heap.collect();
    const LoggedEvent event(heap, reader.next());
    if (!options.admits(event)) continue;
    std::string line =
        options.is_json ? event.to_json(options.width) : event.to_line(options.width);
    if (!count) {
      fmt::print("{}", line);
      continue;
    }
    held.push_back(std::move(line));
    if (held.size() > *count) held.pop_front();
  }
  for (const std::string& line : held) fmt::print("{}", line);
}

// Something can be read from this whenever the folder has changed.
File watch(const std::filesystem::path& folder) {
  File changes = File::adopt(inotify_init1(IN_CLOEXEC), folder);
  if (inotify_add_watch(changes.descriptor(), folder.c_str(), IN_MODIFY | IN_MOVED_TO | IN_DELETE) <
      0) {
    throw_system_error("cannot follow " + folder.string());
  }
  return changes;
}

int print_log(Arguments& arguments) {
  const Options options(arguments);
  const std::filesystem::path folder = PierFolder(options.pier).log_directory();
  const File changes = options.follows ? watch(folder) : File();
  History history(folder);
  if (options.from > history.last_event() && !options.follows) {
    throw Error(fmt::format("the log ends at event {}; give an earlier --from, or --follow",
                            history.last_event()));
  }
  const uint64_t first = std::max<uint64_t>(1, options.from.value_or(1));
  print_events(options, history, first, options.count);

  while (options.follows && history.last_event() < options.to) {
    if (std::fflush(stdout) != 0) throw_system_error("cannot print");
    // Each look reads the whole last segment, so a busy ship's events are taken in batches.
    std::this_thread::sleep_for(100ms);
    char notices[16 << 10];
    std::ignore = changes.read_some(notices);
    const uint64_t next = std::max(first, history.last_event() + 1);
    history = History(folder);
    print_events(options, history, next, std::nullopt);
  }
  return 0;
}

const Command log_command{"log", "Print a pier's events", print_log};

}  // namespace
}  // namespace fief
