// Drives a real serf executable, Fief's or Vere's, as a king would.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/file.hpp"
#include "common/heap.hpp"
#include "common/newt.hpp"

namespace fief::test {

struct Command {
  std::filesystem::path program;
  std::vector<std::string> arguments;
  std::vector<std::string> environment = {};  // NAME=VALUE, on top of this process's own.
  bool keep_errors = true;                    // Or else they go to this process's standard error.
  std::function<void(pid_t)> on_start = {};
};

struct Exit {
  int status;  // 128 plus the signal, if one ended it.
  std::string output;
  std::string errors;
};

// A child whose standard input and output are one socket. It is killed with this object.
class Process {
 public:
  explicit Process(const Command& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] pid_t id() const { return id_; }
  [[nodiscard]] const File& socket() const { return socket_; }
  // Ends its input and waits for it.
  Exit finish();

 private:
  pid_t id_ = 0;
  File socket_;
  File errors_;
};

// The number after `label` in a file under /proc/PROCESS; 0 if there is none.
uint64_t process_figure(pid_t process, std::string_view file, std::string_view label);

// Runs a command to its end.
Exit run(const Command& command, std::string_view input = {});

// The nouns that it gives are in `heap`, which it never collects.
class SerfProcess : public Process {
 public:
  // Waits for %ripe.
  SerfProcess(Heap& heap, const Command& command);

  [[nodiscard]] uint64_t ripe_event() const { return ripe_event_; }
  [[nodiscard]] uint64_t ripe_mug() const { return ripe_mug_; }

  // Sends all the writs with one write.
  void send(std::initializer_list<Noun> writs);
  // The next plea. Throws Error if the serf has ended.
  Noun receive();
  // The next plea that is not a %slog or a %flog.
  Noun reply();
  Noun ask(Noun writ);

 private:
  Heap& heap_;
  FrameReader reader_;
  uint64_t ripe_event_ = 0;
  uint64_t ripe_mug_ = 0;
};

}  // namespace fief::test
