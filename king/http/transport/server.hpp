// An HTTP/1.1 server that knows nothing of ships.
//
//   http::Server server(loop, {[&](http::Ticket ticket, const http::Request& request) {
//     server.respond(ticket, http::Response::text(200, "ok"));
//   }});
//   server.listen(http::bind_port("127.0.0.1", 9000, "choose another port"));
//
// A request is answered by its ticket, at once or later. A ticket whose client has gone, or whose
// response is complete, is ignored. No call here calls back before it returns.
#pragma once

#include <chrono>
#include <list>
#include <map>
#include <unordered_map>

#include "common/shares.hpp"
#include "king/http/message.hpp"
#include "king/http/transport/listener.hpp"
#include "king/http/transport/owner_check.hpp"
#include "king/http/transport/tls.hpp"

namespace fief::http {

struct Limits {
  using Time = std::chrono::milliseconds;

  // Fewer if that is over a third of the descriptors that the process may have.
  size_t connections = 1024;
  size_t body_bytes = fit_to_memory(size_t{128} << 20);
  // What one client may have left unread when the next part of its stream comes.
  size_t stream_backlog_bytes = fit_to_memory(size_t{64} << 20);
  // Requests and unread responses, over all connections.
  size_t total_bytes = fit_to_memory(size_t{256} << 20);
  // For the whole head of a request, and for each step in sending a body or reading a response.
  Time client_time = std::chrono::seconds(60);
  // For a response to begin, and for each of its parts.
  Time response_time = std::chrono::minutes(10);
};

// A whole response, ready to be sent any number of times.
struct Response {
  // Throws Error for a head that cannot be sent as it is.
  Response(const ResponseHead& head, Body body);
  static Response text(unsigned status, std::string_view line);

  unsigned status;
  std::string head_text;
  // What the head says. It counts when the body is still to come, or is not wanted (HEAD).
  std::optional<uint64_t> stated_length;
  Body body;
};

// Tickets rise in the order in which requests arrive.
using Ticket = uint64_t;

struct Origin {
  PeerAddress peer;
  uint16_t port;  // Ours.
  bool is_secure;
  bool is_unwelcome = false;
};

class Connection;

class Server {
 public:
  struct Callbacks {
    // The request lasts until its response begins.
    std::function<void(Ticket ticket, const Request& request)> on_request;
    // The client left, or ran into a limit, before the response was complete.
    std::function<void(Ticket ticket)> on_cancel = {};
  };

  Server(Loop& loop, Callbacks callbacks, Limits limits = {});
  ~Server();

  // Gives the port.
  uint16_t listen(File socket);
  // Refuses the machine's other users, but for root. Every port must be on 127.0.0.1.
  void keep_to_owner() { owner_check_.emplace(); }
  // With a certificate, new connections to that port speak TLS.
  void secure(uint16_t port, Certificate certificate);
  // Connections that are open go on.
  void stop_listening(uint16_t port) { ports_.erase(port); }
  void stop_listening() { ports_.clear(); }

  // Null once the response has begun, or the client has gone.
  [[nodiscard]] const Request* request(Ticket ticket) const;
  // Requires that there is a request.
  [[nodiscard]] const Origin& origin(Ticket ticket) const;

  void respond(Ticket ticket, const Response& response);
  // The same in parts: the response's body is only the first.
  void begin(Ticket ticket, const Response& response);
  void send(Ticket ticket, Body part);
  void finish(Ticket ticket);
  // Ends a response that has begun in such a way that the client knows it to be cut short.
  void abort(Ticket ticket);

  [[nodiscard]] bool has_unsent_output() const;

 private:
  friend class Connection;

  struct Port {
    Port(Server& server, File socket, uint16_t port);

    TcpListener listener;
    std::optional<Certificate> certificate;
  };

  void accept(int descriptor, Origin origin);
  [[nodiscard]] bool is_full() const { return connections_.size() >= limits_.connections; }
  // The end of the list if none can be spared.
  std::list<Connection>::iterator idlest();
  [[nodiscard]] Connection* find(Ticket ticket) const;
  void hold(const Body& body);
  void release(const Body& body);
  void shed_bytes(const Connection& spared);

  Loop& loop_;
  Callbacks callbacks_;
  Limits limits_;
  std::optional<OwnerCheck> owner_check_;
  std::map<uint16_t, Port> ports_;
  std::unordered_map<Ticket, Connection*> open_requests_;
  Ticket ticket_count_ = 0;
  size_t held_bytes_ = 0;
  std::unordered_map<const std::string*, size_t> holder_counts_;  // A shared body counts once.
  // The one that has gone longest without progress is first, and is the first to be dropped.
  std::list<Connection> connections_;
};

}  // namespace fief::http
