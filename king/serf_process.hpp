// One run of a serf executable, and the pipes to it.
//
// The serf has a session of its own, so it gets only the signals that the king passes on. It never
// outlives this object, nor a king that is killed.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/file.hpp"
#include "common/newt.hpp"
#include "common/protocol.hpp"
#include "king/loop.hpp"

namespace fief {

// This program, and the serf beside it.
std::filesystem::path own_king();
std::filesystem::path own_serf();

[[noreturn]] void report_bad_plea();

struct SerfExit {
  int64_t status;
  int signal;                // 0 unless one ended the process.
  std::string offence = {};  // Why the king killed it, if it did.

  // "exited with status 1", or "was killed (Segmentation fault)".
  [[nodiscard]] std::string describe() const;
};

class SerfProcess {
 public:
  // None of these may destroy the process.
  struct Callbacks {
    std::function<void(std::string_view jammed)> on_plea;
    std::function<void(std::string_view line)> on_text;  // From its standard error.
  };

  SerfProcess(Loop& loop, const std::filesystem::path& executable, const SerfArguments& arguments,
              Callbacks callbacks);
  ~SerfProcess();

  void send(std::string_view jammed) { append_frame(writs_->outbox(), jammed); }
  void interrupt();
  // `offence` completes "the serf ...".
  void kill(std::string offence);
  // Call each second while the serf owes a message. Kills one that has long been doing nothing.
  void check_for_stall();
  [[nodiscard]] pid_t id() const { return process_->raw()->pid; }
  // Nothing until the process has ended and all that it wrote has been passed on.
  [[nodiscard]] std::optional<SerfExit> exit() const;

 private:
  void on_pleas(std::string_view bytes);
  void on_errors(std::string_view bytes);

  Callbacks callbacks_;
  std::optional<Handle<uv_process_t, SerfProcess*>> process_;
  File lifeline_;  // When this closes, the system kills the serf.
  std::optional<Stream> writs_;
  std::optional<Stream> pleas_;
  std::optional<Stream> errors_;
  FrameReader frames_;
  std::string line_;
  std::optional<SerfExit> exit_;
  std::string offence_;
  bool has_spoken_ = false;  // Since the last check for a stall.
  std::optional<uint64_t> resting_ticks_;
  int resting_seconds_ = 0;
};

}  // namespace fief
