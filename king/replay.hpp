// Plays part of the log through a serf, and checks the mug of every event.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "common/heap.hpp"
#include "king/console.hpp"
#include "king/history.hpp"
#include "king/serf_process.hpp"

namespace fief {

class Replay {
 public:
  // Starts on the events after `event`, up to `last_event`.
  Replay(Heap& heap, Console& console, SerfProcess& serf, const History& history,
         uint64_t serf_hoon, uint64_t event, uint64_t last_event);

  // Takes the serf's answer to a %play, and gives its mug. Throws if the event crashed or the log
  // has another.
  uint32_t on_played(Noun reply);

  [[nodiscard]] uint64_t played_event() const { return played_event_; }
  [[nodiscard]] uint64_t last_event() const { return last_event_; }
  [[nodiscard]] bool is_done() const { return played_event_ == last_event_; }

 private:
  // A %play that has not been answered.
  struct Play {
    uint64_t last_event;
    uint32_t mug;
    size_t size;
  };

  void send_more();

  Heap& heap_;
  Console& console_;
  SerfProcess& serf_;
  uint64_t serf_hoon_;
  uint64_t boot_length_;
  uint64_t played_event_;
  uint64_t last_event_;
  std::optional<History::Reader> reader_;
  std::deque<Play> plays_;
  size_t play_bytes_ = 0;
};

}  // namespace fief
