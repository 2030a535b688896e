// Loads a ship's control socket, Fief's or Vere's, and prints the seconds that it took.
//
//   socket_load SOCKET REQUEST REPLY COUNT IN_FLIGHT
//
// REQUEST is a noun as text. Every reply, as text, must match the shell pattern REPLY.
#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <chrono>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/jam.hpp"
#include "common/newt.hpp"
#include "common/noun_text.hpp"

namespace fief {
namespace {

File connect_to(const std::string& path) {
  sockaddr_un address{AF_UNIX, {}};
  if (path.size() >= sizeof address.sun_path) throw Error(path + " is too long for a socket");
  path.copy(address.sun_path, path.size());
  File connection = File::adopt(socket(AF_UNIX, SOCK_STREAM, 0), path);
  if (connect(connection.descriptor(), reinterpret_cast<sockaddr*>(&address), sizeof address) < 0) {
    throw_system_error("cannot connect to " + path);
  }
  return connection;
}

std::chrono::duration<double> load(const File& ship, const char* request, const char* pattern,
                                   size_t count, size_t in_flight) {
  Heap heap;
  std::string window;
  for (size_t i = 0; i < in_flight; ++i) append_frame(window, parse_noun(heap, request));
  const size_t request_size = window.size() / in_flight;

  FrameReader replies;
  std::string checked;  // The client must cost little, so a repeated reply is read only once.
  const auto start = std::chrono::steady_clock::now();
  for (size_t sent = 0, answered = 0; answered < count;) {
    const size_t due = std::min(count, answered + in_flight);
    ship.write({window.data(), (due - sent) * request_size});
    sent = due;
    const size_t size = ship.read_some(replies.room());
    if (size == 0) throw Error(fmt::format("the ship hung up after {} replies", answered));
    replies.filled(size);
    for (; const auto reply = replies.next(); ++answered) {
      if (*reply == checked) continue;
      const std::string text = untyped_text(cue(heap, *reply));
      if (fnmatch(pattern, text.c_str(), 0) != 0) throw Error("unexpected reply: " + text);
      checked = *reply;
    }
  }
  return std::chrono::steady_clock::now() - start;
}

}  // namespace
}  // namespace fief

int main(int argc, char** argv) try {
  if (argc != 6 || std::stoul(argv[5]) == 0) {
    throw fief::Error("usage: socket_load SOCKET REQUEST REPLY COUNT IN_FLIGHT");
  }
  const auto elapsed = fief::load(fief::connect_to(argv[1]), argv[2], argv[3], std::stoul(argv[4]),
                                  std::stoul(argv[5]));
  fmt::print("{:.6f}\n", elapsed.count());
} catch (const std::exception& error) {
  fmt::print(stderr, "socket_load: {}\n", error.what());
  return 1;
}
