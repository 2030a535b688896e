#include "tests/http/peer.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "common/error.hpp"
#include "king/client.hpp"
#include "king/http/message.hpp"
#include "king/http/transport/listener.hpp"

namespace fief::test {
namespace {

void await_input(const File& socket) {
  pollfd wanted{socket.descriptor(), POLLIN, 0};
  if (poll(&wanted, 1, 120'000) != 1) throw Error("nothing came");
}

}  // namespace

Peer::Peer(uint16_t port)
    : socket_(File::adopt(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "a socket")) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  if (connect(socket_.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address)) {
    throw_system_error("cannot connect");
  }
}

Peer::Peer(const File& listener) {
  await_input(listener);
  socket_ = File::adopt(accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC), "a socket");
}

bool Peer::send(std::string_view bytes) {
  return ::send(socket_.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL) ==
         std::ssize(bytes);
}

void Peer::stop_sending() { shutdown(socket_.descriptor(), SHUT_WR); }

bool Peer::read_more() {
  await_input(socket_);
  std::array<char, 65536> bytes;
  const ssize_t size = recv(socket_.descriptor(), bytes.data(), bytes.size(), 0);
  if (size > 0) input_.append(bytes.data(), size);
  return size > 0;
}

std::string Peer::take(size_t count) {
  while (input_.size() < count && read_more()) continue;
  std::string taken = input_.substr(0, count);
  input_.erase(0, count);
  return taken;
}

std::string Peer::through(std::string_view text) {
  while (!has(input_, text)) {
    if (!read_more()) return rest();
  }
  return take(input_.find(text) + text.size());
}

std::string Peer::message() {
  constexpr std::string_view name = "\r\ncontent-length: ";
  const std::string head = through("\r\n\r\n");
  const size_t found = http::lower_case(head).find(name);
  return found == std::string::npos ? head
                                    : head + take(std::stoul(head.substr(found + name.size())));
}

std::string Peer::get(std::string_view url, std::string_view headers) {
  send(get_request(url, headers));
  return message();
}

std::string get_request(std::string_view url, std::string_view headers) {
  return fmt::format("GET {} HTTP/1.1\r\n{}Host: localhost\r\n\r\n", url, headers);
}

int status_of(std::string_view response) {
  return response.starts_with("HTTP/1.1 ") ? std::stoi(std::string(response.substr(9, 3))) : 0;
}

std::string body_of(std::string_view message) {
  return std::string(message.substr(message.find("\r\n\r\n") + 4));
}

File listen_on_loopback() {
  File socket = http::bind_port("127.0.0.1", 0, "");
  REQUIRE(listen(socket.descriptor(), 16) == 0);
  return socket;
}

uint16_t port_of_ship(const std::filesystem::path& pier, std::string_view name) {
  Heap heap;
  return ask_ship(heap, pier, heap.tuple("peel", "port", name, 0)).tail().value();
}

}  // namespace fief::test
