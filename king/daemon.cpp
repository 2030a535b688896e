#include "king/daemon.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>

#include "king/descriptors.hpp"

namespace fief {
namespace {

// At a start, a larger file of output is set aside, in place of the one before.
constexpr uint64_t max_old_output_bytes = uint64_t{1} << 20;

// Whoever reads a pipe would wait for as long as the ship runs, and a terminal may go away.
bool has_reader(int descriptor) {
  struct stat status {};
  fstat(descriptor, &status);
  return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(descriptor) != 0;
}

void send_output_to(const std::filesystem::path& path) {
  if (exists(path) && file_size(path) > max_old_output_bytes) {
    rename_file(path, path.string() + ".old");
  }
  const File output(path, O_WRONLY | O_CREAT | O_APPEND);
  const std::string notice = fmt::format(
      "king: process {} goes on in the background, and prints to {}\n", getpid(), path.string());
  std::ignore = write(STDERR_FILENO, notice.data(), notice.size());
  dup2(output.descriptor(), STDOUT_FILENO);
  dup2(output.descriptor(), STDERR_FILENO);
}

}  // namespace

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

void Daemon::detach(const std::filesystem::path& pier) {
  if (has_reader(STDERR_FILENO)) send_output_to(pier / ".fief" / "output");
  setsid();
  // The parent may have been killed, which is no reason to stop the ship.
  std::ignore = write(to_parent_.descriptor(), "!", 1);
  to_parent_ = {};
}

// One datagram, as sd_notify(3) describes. libsystemd would load five more libraries for it.
void notify_service_manager(std::string_view state) {
  const char* const variable = std::getenv("NOTIFY_SOCKET");
  const std::string_view name = variable != nullptr ? variable : "";
  sockaddr_un address{AF_UNIX, {}};
  if (name.empty() || name.size() > sizeof address.sun_path) return;
  name.copy(&address.sun_path[0], name.size());
  if (name[0] == '@') address.sun_path[0] = '\0';
  const File sender = File::adopt(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), variable);
  sendto(sender.descriptor(), state.data(), state.size(), MSG_NOSIGNAL,
         reinterpret_cast<sockaddr*>(&address), offsetof(sockaddr_un, sun_path) + name.size());
}

}  // namespace fief
