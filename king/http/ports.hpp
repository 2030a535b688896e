// Where the ship listens for HTTP, and the file that tells scripts so.
#pragma once

#include "king/http/server.hpp"
#include "king/http/transport/server.hpp"

namespace fief::http {

class Ports {
 public:
  // Takes the ports that the options name at once, so that a mistake does not cost a boot.
  Ports(const Surroundings& around, const HttpOptions& options, Server& server);
  ~Ports() { close(); }
  Ports(const Ports&) = delete;
  Ports& operator=(const Ports&) = delete;

  // Follows %set-config. A port that is already open stays open, with its connections.
  void configure(Noun config);
  void close();

  // Each is 0 while it is closed.
  uint16_t plain = 0;
  uint16_t secure = 0;
  uint16_t lens = 0;

 private:
  void configure_tls(Noun keys, bool is_behind_proxy);
  uint16_t listen(File socket, std::string_view what, std::string_view scheme);
  void write_file() const;

  Console& console_;
  Server& server_;
  std::filesystem::path file_;
  HttpOptions options_;
  File plain_socket_;
  File secure_socket_;
};

}  // namespace fief::http
