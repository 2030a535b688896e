// The serf's end of the pipe: writs in, pleas out, with few system calls for many of either.
//
// While more writs are waiting, pleas are held so that one write takes them all. A short timer
// sends them if the next computation turns out to be long.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>

#include "common/file.hpp"
#include "common/newt.hpp"
#include "serf/signals.hpp"

namespace fief {

// A process has one link.
class KingLink {
 public:
  // Takes over standard input and output. What is then printed there goes to standard error.
  KingLink();
  ~KingLink();
  KingLink(const KingLink&) = delete;
  KingLink& operator=(const KingLink&) = delete;

  // False if nothing more comes from the king within this time.
  bool wait(std::chrono::milliseconds patience);
  // The jam of the next writ, valid until the next call. Nothing at the end of the input.
  std::optional<std::string_view> receive();

  // Sends a plea: at once if no other writ is waiting, and else soon.
  void reply(Noun plea);
  // Sends a plea soon, with any others that the running computation makes.
  void notify(Noun plea);

 private:
  static void on_timer(int signal);
  void hold(Noun plea);
  void flush_soon();
  void flush();
  void write_held();

  File input_;
  File output_;
  FrameReader reader_;
  std::string held_;
  SignalTimer timer_;
  // Shared with the timer's handler, which leaves `held_` alone while it is in use.
  std::atomic<bool> is_in_use_ = false;
  std::atomic<bool> is_timer_set_ = false;
};

}  // namespace fief
