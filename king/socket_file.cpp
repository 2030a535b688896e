#include "king/socket_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/error.hpp"

namespace fief {
namespace {

// A new socket, to which `attach` (bind or connect) has given the address.
File open_socket(const std::filesystem::path& path, decltype(connect) attach,
                 const std::string& failure) {
  File folder = File::adopt(open(path.parent_path().c_str(), O_PATH | O_CLOEXEC), path);
  if (!folder.is_open()) throw_system_error(failure);
  sockaddr_un address{AF_UNIX, {}};
  fmt::format_to_n(&address.sun_path[0], sizeof address.sun_path - 1, "/proc/self/fd/{}/{}",
                   folder.descriptor(), path.filename().string());
  File file = File::adopt(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), path);
  if (!file.is_open() || fchmod(file.descriptor(), S_IRUSR | S_IWUSR) != 0 ||
      attach(file.descriptor(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    throw_system_error(failure);
  }
  return file;
}

}  // namespace

File bind_socket(const std::filesystem::path& path) {
  return open_socket(path, bind, "cannot listen at " + path.string());
}

File connect_to_socket(const std::filesystem::path& path) {
  return open_socket(path, connect, "cannot connect to " + path.string());
}

std::filesystem::path control_socket_path(const std::filesystem::path& pier) {
  return pier / ".urb" / "conn.sock";
}

File bind_control_socket(const std::filesystem::path& pier) {
  const auto path = control_socket_path(pier);
  create_directories_durably(path.parent_path());
  unlink(path.c_str());
  return bind_socket(path);
}

File connect_to_control_socket(const std::filesystem::path& pier) {
  const auto path = control_socket_path(pier);
  if (access(path.c_str(), W_OK) != 0 && errno == EACCES) {
    throw_system_error("cannot connect to " + path.string());
  }
  return open_socket(path, connect,
                     fmt::format("no ship is running at {}: {}", pier.string(), path.string()));
}

}  // namespace fief
