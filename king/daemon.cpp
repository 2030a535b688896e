#include "king/daemon.hpp"

#include <sys/wait.h>

#include <csignal>

#include "king/descriptors.hpp"

namespace fief {

Daemon::Daemon() {
  Pipe pipe;
  const pid_t child = fork();
  if (child < 0) throw_system_error("cannot run in the background");
  if (child == 0) {
    to_parent_ = std::move(pipe.write_end);
    dup2(File("/dev/null", O_RDONLY).descriptor(), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return;
  }
  std::signal(SIGINT, SIG_IGN);
  pipe.write_end = {};
  if (!pipe.read_end.read_to_end().empty()) _exit(0);
  int status = 0;
  waitpid(child, &status, 0);
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

void Daemon::detach() {
  setsid();
  // The parent may have been killed, which is no reason to stop the ship.
  std::ignore = write(to_parent_.descriptor(), "!", 1);
  to_parent_ = {};
}

}  // namespace fief
