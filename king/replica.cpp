#include "king/replica.hpp"

#include <fmt/core.h>

#include <csignal>

#include "common/error.hpp"
#include "common/jam.hpp"
#include "king/drivers/terminal.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

class Silence final : public Console {
 public:
  void notice(std::string_view /*line*/) override {}
  void slog(uint32_t /*priority*/, Noun /*tank*/) override {}
  void trace(std::string_view /*source*/, Noun /*goof*/) override {}
  void progress(std::string_view /*line*/) override {}
  void busy(std::string_view /*cause*/) override {}
  void idle() override {}
};

// Not an Error, which a caller may take for a fault of the pier.
void give_up() { throw std::runtime_error("interrupted"); }

std::unique_ptr<Console> make_console(Loop& loop, Heap& heap, bool is_silent) {
  if (is_silent) return std::make_unique<Silence>();
  return make_terminal(loop, heap, {});
}

}  // namespace

SerfOptions own_serf_in(const fs::path& directory) {
  SerfOptions serf{own_serf(), {.directory = directory}};
  serf.arguments.flags |= serf_flag::quiet;
  return serf;
}

// A link costs nothing, and is safe because a serf only appends to its loom or replaces it.
SerfOptions Scratch::serf_sharing_snapshot() const {
  SerfOptions serf = empty_serf();
  const fs::path loom = loom_path(pier_.own_serf_directory());
  if (!fs::exists(loom)) return serf;
  const fs::path link = loom_path(serf.arguments.directory);
  create_directories_durably(link.parent_path());
  create_symbolic_link(loom, link);
  serf.arguments.flags |= serf_flag::dry_run;
  return serf;
}

Replica::Replica(const History& history, SerfOptions serf, const std::stop_token& stop)
    : heap_({.nursery_bytes = king_nursery_bytes}),
      console_(make_console(loop_, heap_, stop.stop_possible())),
      stopper_(loop_, give_up),
      on_stop_(stop, [this] { stopper_.wake(); }),
      event_(serf.last_event.value_or(history.last_event())),
      link_(loop_, heap_, *console_, std::move(serf),
            {[](uint64_t /*saved_event*/) {},
             [this](Noun /*tag*/, Noun reply) { reply_.emplace(heap_, reply); },
             [](const std::string& cause) { throw Error(cause); }}) {
  if (event_ > history.last_event()) {
    throw Error(
        fmt::format("there is no event {}: the log ends at {}", event_, history.last_event()));
  }
  if (event_ < history.boot_length()) {
    throw Error(fmt::format("event {} is within the boot sequence; the earliest state is at {}",
                            event_, history.boot_length()));
  }
  if (!stop.stop_possible()) {
    for (const int number : {SIGINT, SIGTERM}) signals_.emplace_back(loop_, number, give_up);
  }
  link_.attach(history);
  run_until([this] { return link_.is_ready(); });
}

template <typename Condition>
void Replica::run_until(const Condition& is_met) {
  loop_.run([&] {
    if (!is_met()) link_.poll();
    if (is_met()) loop_.stop();
    if (heap_.is_collection_due()) heap_.collect();
  });
}

Noun Replica::ask(Noun writ) {
  link_.send(jam(writ));
  reply_.reset();
  run_until([this] { return reply_.has_value(); });
  return **reply_;
}

Noun Replica::quiz(Noun topic, Noun argument) {
  return slot(ask(heap_.tuple("quiz"_tas, topic, argument)), 3).value_or(Noun());
}

void Replica::save() { ask(heap_.tuple("live", "save", event_)); }

Rock Replica::cram() {
  ask(heap_.tuple("live", "cram", event_));
  return {rock_path(link_.options().arguments.directory, event_), event_, link_.mug_when_ready()};
}

}  // namespace fief
