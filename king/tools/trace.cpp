#include "king/tools/trace.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/error.hpp"
#include "king/console.hpp"
#include "king/loop.hpp"
#include "king/tools/json.hpp"
#include "king/tools/logged_event.hpp"
#include "king/tools/numbered_file.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;
using Instant = RequestTimes::Instant;

constexpr size_t max_held_bytes = size_t{1} << 20;
// Viewers slow down past this, so the trace goes on in another file.
constexpr uint64_t max_file_bytes = uint64_t{128} << 20;

enum Track : uint8_t { serf_track = 1, log_track };

// Each write ends with `ending`, and the next one goes over it. So the file is always whole.
constexpr std::string_view beginning = R"({"displayTimeUnit":"ms","otherData":{"fief-trace":1},
"traceEvents":[
{"ph":"M","pid":1,"name":"process_name","args":{"name":"ship"}},
{"ph":"M","pid":1,"tid":1,"name":"thread_name","args":{"name":"serf"}},
{"ph":"M","pid":1,"tid":2,"name":"thread_name","args":{"name":"log"}})";
constexpr std::string_view ending = "\n]}\n";

std::string name_of(Heap& heap, const RequestTimes& times) {
  if (times.tag.is("work"_tas)) return LoggedEvent(heap, {times.event, 0, times.writ}).title();
  return times.tag.is("live"_tas) ? "upkeep" : *to_text(times.tag);
}

class TraceDriver final : public Driver {
 public:
  explicit TraceDriver(const Surroundings& around)
      : around_(around), flush_timer_(around.loop, [this] { flush(); }) {}
  ~TraceDriver() override { flush(); }

  void start(Ship& /*ship*/) override {}
  bool apply(const Effect& /*effect*/) override { return false; }

  void observe(const RequestTimes& times) override {
    if (has_failed_) return;
    if (held_.empty()) flush_timer_.start(250ms);
    add_slice(serf_track, json_string(name_of(around_.heap, times)), times.started, times.answered);
    held_ += fmt::format(R"(,"args":{{"event":{},"failed":{},"queued_us":{}}}}})", times.event,
                         times.has_failed, (times.started - times.queued) / 1us);
    // Events share a commit.
    if (times.tag.is("work"_tas) && !times.has_failed && times.released > committed_) {
      add_slice(log_track, R"("commit")", times.answered, times.released);
      held_ += fmt::format(R"(,"args":{{"event":{}}}}})", times.event);
      committed_ = times.released;
    }
    if (held_.size() > max_held_bytes) flush();
  }

 private:
  // Leaves its object open. Viewers nest slices that are empty, or that overlap by their rounding,
  // so each has whole microseconds to itself.
  void add_slice(Track track, std::string_view name, Instant from, Instant to) {
    int64_t& end = track_ends_[track];
    const int64_t start = std::max(end, (from - origin_) / 1us);
    end = std::max(start + 1, (to - origin_) / 1us);
    held_ += fmt::format(R"(,
{{"ph":"X","pid":1,"tid":{},"name":{},"ts":{},"dur":{})",
                         int{track}, name, start, end - start);
  }

  void flush() try {
    if (held_.empty()) return;
    if (!file_.is_open() || end_ > max_file_bytes) {
      file_ = File(next_numbered_file(around_.pier, "trace"), O_WRONLY | O_CREAT | O_EXCL);
      around_.console.notice("trace: writing " + file_.name());
      held_.insert(0, beginning);
      end_ = 0;
    }
    file_.write_at(end_, held_.append(ending));
    end_ += held_.size() - ending.size();
    held_.clear();
  } catch (const std::exception& error) {
    // The ship matters more than its trace.
    has_failed_ = true;
    held_.clear();
    around_.console.notice(fmt::format("trace: {}; it ends here", error.what()));
  }

  Surroundings around_;
  Timer flush_timer_;
  Instant origin_ = std::chrono::steady_clock::now();
  Instant committed_;
  std::array<int64_t, log_track + 1> track_ends_{};
  std::string held_;
  File file_;
  uint64_t end_ = 0;
  bool has_failed_ = false;
};

}  // namespace

void TraceOptions::declare(Arguments& arguments) {
  arguments.flag("-j,--json-trace", is_wanted,
                 "Write a Chrome trace of events to PIER/.urb/put/trace");
}

std::unique_ptr<Driver> make_trace_driver(const Surroundings& around, const TraceOptions& options) {
  return options.is_wanted ? std::make_unique<TraceDriver>(around) : nullptr;
}

}  // namespace fief
