#include "king/replay.hpp"

#include <fmt/core.h>

#include <vector>

#include "common/error.hpp"
#include "common/jam.hpp"
#include "king/boot.hpp"

namespace fief {
namespace {

constexpr size_t max_open_plays = 512;
constexpr size_t max_open_play_bytes = size_t{4} << 20;

}  // namespace

Replay::Replay(Heap& heap, Console& console, SerfProcess& serf, const History& history,
               uint64_t serf_hoon, uint64_t event, uint64_t last_event)
    : heap_(heap),
      console_(console),
      serf_(serf),
      serf_hoon_(serf_hoon),
      boot_length_(history.boot_length()),
      played_event_(event),
      last_event_(last_event) {
  if (is_done()) return;
  reader_.emplace(history, event + 1);
  send_more();
}

// Each event has a %play of its own, so that each mug is checked. The boot sequence shares one.
void Replay::send_more() {
  uint64_t sent = plays_.empty() ? played_event_ : plays_.back().last_event;
  while (sent < last_event_ && plays_.size() < max_open_plays &&
         play_bytes_ < max_open_play_bytes) {
    const uint64_t first = sent + 1;
    std::vector<Noun> events;
    uint32_t mug = 0;
    do {
      const Record record = reader_->next();
      events.push_back(event_of(heap_, record));
      mug = record.mug;
    } while (++sent < boot_length_);
    if (first == 1) require_bootable(events, serf_hoon_);
    const std::string writ = jam(heap_.tuple("play"_tas, first, heap_.list(events)));
    serf_.send(writ);
    plays_.push_back({sent, mug, writ.size()});
    play_bytes_ += writ.size();
  }
}

uint32_t Replay::on_played(Noun reply) {
  const Play play = plays_.front();
  Noun outcome, mug, event, goof;
  if (unpack(reply, outcome, event, mug, goof) && outcome.is("bail"_tas)) {
    console_.trace("replay", goof);
    throw Error(played_event_ == 0 ? "the pill did not boot"
                                   : fmt::format("event {} crashed in replay", play.last_event));
  }
  if (!unpack(reply, outcome, mug) || !outcome.is("done"_tas) || !mug.is_direct()) {
    report_bad_plea();
  }
  if (play.mug != 0 && play.mug != mug.value()) {
    throw Error(
        fmt::format("replay differs at event {}: the kernel's mug is {:x}, but the log has {:x}",
                    play.last_event, mug.value(), play.mug));
  }
  played_event_ = play.last_event;
  play_bytes_ -= play.size;
  plays_.pop_front();
  send_more();
  return mug.value();
}

}  // namespace fief
