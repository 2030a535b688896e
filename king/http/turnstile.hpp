// Lets only so many requests into the ship's queue at once, oldest first. The rest wait outside
// it, so that a timer or a keystroke is never behind more than that many.
#pragma once

#include <functional>
#include <map>

#include "king/http/transport/server.hpp"

namespace fief::http {

class Turnstile {
 public:
  // Says whether it asked the ship for something. If so, it calls `leave` when that is done.
  using Job = std::function<bool()>;

  Turnstile(size_t width, std::function<bool()> has_room)
      : width_(width), has_room_(std::move(has_room)) {}

  void enter(Ticket ticket, Job job) {
    waiting_.emplace(ticket, std::move(job));
    admit();
  }

  void withdraw(Ticket ticket) { waiting_.erase(ticket); }

  void leave() {
    --inside_count_;
    admit();
  }

  void admit() {
    while (!waiting_.empty() && inside_count_ < width_ && has_room_()) {
      if (waiting_.extract(waiting_.begin()).mapped()()) ++inside_count_;
    }
  }

 private:
  size_t width_;
  std::function<bool()> has_room_;
  size_t inside_count_ = 0;
  std::map<Ticket, Job> waiting_;
};

}  // namespace fief::http
