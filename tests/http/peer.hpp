// The other end of an HTTP connection, on loopback, byte for byte.
#pragma once

#include "tests/drivers/puppet.hpp"

namespace fief::test {

class Peer {
 public:
  explicit Peer(uint16_t port);
  // Waits for a connection to a socket from `listen_on_loopback`.
  explicit Peer(const File& listener);

  // Says whether the other end took it all.
  bool send(std::string_view bytes);
  void stop_sending();
  // Each takes what has come, as far as it says or until the connection ends.
  std::string through(std::string_view text);
  std::string take(size_t count);
  std::string rest() { return take(SIZE_MAX); }
  // A head, and as much body as its content-length says.
  std::string message();
  std::string get(std::string_view url, std::string_view headers = {});

 private:
  bool read_more();

  File socket_;
  std::string input_;
};

std::string get_request(std::string_view url, std::string_view headers = {});
int status_of(std::string_view response);
std::string body_of(std::string_view message);

File listen_on_loopback();
// `name` is http or htls.
uint16_t port_of_ship(const std::filesystem::path& pier, std::string_view name = "http");

}  // namespace fief::test
