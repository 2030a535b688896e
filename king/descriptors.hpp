#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "common/error.hpp"
#include "common/file.hpp"

namespace fief {

// A new pipe. Both ends close on exec.
struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("cannot make a pipe");
    read_end = File::adopt(ends[0], "a pipe");
    write_end = File::adopt(ends[1], "a pipe");
  }

  File read_end;
  File write_end;
};

// While this lives, a write to a peer that has gone fails, and does not end the process.
class BrokenPipeGuard {
 public:
  BrokenPipeGuard() : earlier_(std::signal(SIGPIPE, SIG_IGN)) {}
  ~BrokenPipeGuard() { std::signal(SIGPIPE, earlier_); }
  BrokenPipeGuard(const BrokenPipeGuard&) = delete;
  BrokenPipeGuard& operator=(const BrokenPipeGuard&) = delete;

 private:
  void (*earlier_)(int);
};

// A copy for libuv to own.
inline int copy_descriptor(const File& file) {
  const int copy = fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0);
  if (copy < 0) throw_system_error("cannot use " + file.name());
  return copy;
}

}  // namespace fief
