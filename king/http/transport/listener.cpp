#include "king/http/transport/listener.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "common/error.hpp"

namespace fief::http {
namespace {

using namespace std::chrono_literals;

// So that a flood of connections leaves turns for everything else.
constexpr int accepts_per_turn = 32;

union SocketAddress {
  sockaddr any;
  sockaddr_in four;
  sockaddr_in6 six;
};

// Nothing, with errno set, if the system refuses.
std::optional<File> try_bind(const std::string& address, uint16_t port) {
  SocketAddress where{};
  if (uv_ip4_addr(address.c_str(), port, &where.four) != 0 &&
      uv_ip6_addr(address.c_str(), port, &where.six) != 0) {
    throw Error(fmt::format("'{}' is not an IP address; write one such as 127.0.0.1", address));
  }
  const int descriptor = socket(where.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (descriptor < 0) return std::nullopt;
  File file = File::adopt(descriptor, fmt::format("port {} of {}", port, address));
  const int yes = 1;
  setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);  // Connections inherit it.
  if (bind(descriptor, &where.any, sizeof where) != 0) return std::nullopt;
  return file;
}

PeerAddress peer_address(const SocketAddress& from) {
  PeerAddress peer;
  const bool is_four = from.any.sa_family == AF_INET;
  peer.size = is_four || IN6_IS_ADDR_V4MAPPED(&from.six.sin6_addr) ? 4 : 16;
  const void* bytes = &from.four.sin_addr;
  if (!is_four) bytes = from.six.sin6_addr.s6_addr + 16 - peer.size;
  std::memcpy(peer.bytes.data(), bytes, peer.size);
  return peer;
}

}  // namespace

File bind_port(const std::string& address, uint16_t port, std::string_view advice) {
  if (auto file = try_bind(address, port)) return std::move(*file);
  throw Error(fmt::format("cannot listen on port {} of {}: {}; {}", port, address,
                          std::strerror(errno), advice));
}

File bind_free_port(const std::string& address, uint16_t first, uint16_t others) {
  for (uint16_t port = first; port != 0; port = others++) {
    // Two ships that start together can both bind a port, but only one can listen on it.
    auto file = try_bind(address, port);
    if (file && listen(file->descriptor(), SOMAXCONN) == 0) return std::move(*file);
    if (errno != EADDRINUSE && errno != EACCES) break;
  }
  return bind_port(address, 0, "give -b an address of this machine");
}

uint16_t port_of(const File& socket) {
  SocketAddress where{};
  socklen_t size = sizeof where;
  getsockname(socket.descriptor(), &where.any, &size);
  return ntohs(where.four.sin_port);  // Both families keep it here.
}

TcpListener::TcpListener(Loop& loop, File socket, std::function<bool()> has_room,
                         OnConnection on_connection)
    : socket_(std::move(socket)),
      has_room_(std::move(has_room)),
      on_connection_(std::move(on_connection)),
      poll_(this),
      rest_(loop, [this] { watch(); }) {
  uv_poll_init(loop.get(), poll_.raw(), socket_.descriptor());
  if (listen(socket_.descriptor(), SOMAXCONN) != 0) {
    throw_system_error("cannot listen on " + socket_.name());
  }
  watch();
}

void TcpListener::watch() {
  uv_poll_start(poll_.raw(), UV_READABLE, [](uv_poll_t* raw, int /*status*/, int /*events*/) {
    decltype(poll_)::enter(raw, [](TcpListener* self) { self->accept_some(); });
  });
}

void TcpListener::rest() {
  uv_poll_stop(poll_.raw());
  rest_.start(20ms);
}

void TcpListener::accept_some() {
  for (int count = 0; count < accepts_per_turn; ++count) {
    if (!has_room_()) return rest();
    SocketAddress from{};
    socklen_t size = sizeof from;
    const int descriptor = accept4(socket_.descriptor(), &from.any, &size, SOCK_CLOEXEC);
    if (descriptor >= 0) {
      on_connection_(descriptor, peer_address(from));
    } else if (errno == EAGAIN) {
      return;
    } else if (errno != ECONNABORTED) {
      return rest();  // Descriptors or memory have run out, and trying again at once would spin.
    }
  }
}

}  // namespace fief::http
