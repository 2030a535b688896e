// Listening TCP sockets.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "common/file.hpp"
#include "king/loop.hpp"

namespace fief::http {

// An IPv4 address has four bytes. The most significant is first.
struct PeerAddress {
  std::array<char, 16> bytes{};
  size_t size = 0;
};

// Takes a port, though nothing can connect to it yet. Port 0 is any that is free. The address is
// IPv4 or IPv6, in digits. Throws an Error that ends with `advice`.
File bind_port(const std::string& address, uint16_t port, std::string_view advice);
// The same for `first` if it can be had, or else the lowest free port from `others` on.
File bind_free_port(const std::string& address, uint16_t first, uint16_t others);
uint16_t port_of(const File& socket);

class TcpListener {
 public:
  // Takes over the descriptor.
  using OnConnection = std::function<void(int descriptor, const PeerAddress& peer)>;

  // While there is no room, connections wait in the system's queue.
  TcpListener(Loop& loop, File socket, std::function<bool()> has_room, OnConnection on_connection);

  [[nodiscard]] uint16_t port() const { return port_of(socket_); }

 private:
  void watch();
  void rest();
  void accept_some();

  File socket_;
  std::function<bool()> has_room_;
  OnConnection on_connection_;
  Handle<uv_poll_t, TcpListener*> poll_;
  Timer rest_;
};

}  // namespace fief::http
