// Who is logged in as the ship's owner, and the streams of slogs that they have open.
#pragma once

#include <map>
#include <unordered_set>

#include "common/noun.hpp"
#include "king/http/transport/server.hpp"

namespace fief::http {

// Eyre reads only the first such header.
std::string_view cookies_of(const Request& request);

class Logins {
 public:
  explicit Logins(const std::string& ship) : cookie_start_("urbauth-" + ship + "=") {}

  // Takes the set of tokens in %sessions.
  void replace(Noun set);
  // Kernels before zuse 415 never give one.
  [[nodiscard]] bool are_known() const { return tokens_.has_value(); }
  [[nodiscard]] bool include(std::string_view cookies) const;

 private:
  std::string cookie_start_;
  std::optional<std::unordered_set<std::string>> tokens_;
};

class SlogStreams {
 public:
  SlogStreams(Loop& loop, Server& server);

  // Answers a request whose login has been checked.
  void open(Ticket ticket);
  void forget(Ticket ticket) { cookies_.erase(ticket); }
  void print(Noun tank);
  void close_all_but(const Logins& logins);
  void close_all();

 private:
  void send(std::string bytes);

  Server& server_;
  Timer heartbeat_;
  std::map<Ticket, std::string> cookies_;
};

}  // namespace fief::http
