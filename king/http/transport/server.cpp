#include "king/http/transport/server.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "king/http/transport/connection.hpp"

namespace fief::http {
namespace {

// About what it takes to keep track of one, which matters in a stream of tiny parts.
constexpr size_t body_overhead = 192;

// The usual soft limit is for programs that use select(2).
size_t raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_max;
}

}  // namespace

Response::Response(const ResponseHead& head, Body body)
    : status(head.status),
      head_text(http::head_text(head)),
      stated_length(parse_decimal(find_header(head.headers, "content-length").value_or(""))),
      body(std::move(body)) {}

Response Response::text(unsigned status, std::string_view line) {
  return {{status, {{"content-type", "text/plain; charset=utf-8"}}},
          Body(std::string(line) + "\n")};
}

Server::Server(Loop& loop, Callbacks callbacks, Limits limits)
    : loop_(loop), callbacks_(std::move(callbacks)), limits_(limits) {
  limits_.connections = std::min(limits_.connections, raise_descriptor_limit() / 3);
}

Server::~Server() = default;

uint16_t Server::listen(File socket) {
  const uint16_t port = port_of(socket);
  ports_.try_emplace(port, loop_, std::move(socket),
                     [this, port](int descriptor, const PeerAddress& peer) {
                       accept(descriptor, {peer, port, ports_.at(port).certificate.has_value()});
                     });
  return port;
}

void Server::secure(uint16_t port, Certificate certificate) {
  ports_.at(port).certificate = std::move(certificate);
}

void Server::accept(int descriptor, const Origin& origin) {
  if (connections_.size() >= limits_.connections) {
    const auto idle = std::ranges::find_if_not(connections_, &Connection::has_open_request);
    if (idle == connections_.end()) return static_cast<void>(close(descriptor));
    connections_.erase(idle);
  }
  connections_.emplace_back(*this, descriptor, origin, ports_.at(origin.port).certificate);
  connections_.back().start(std::prev(connections_.end()));
}

void Server::hold(const Body& body) {
  if (holder_counts_[body.owner.get()]++ == 0) held_bytes_ += body.owner->size() + body_overhead;
}

void Server::release(const Body& body) {
  if (--holder_counts_.at(body.owner.get()) != 0) return;
  holder_counts_.erase(body.owner.get());
  held_bytes_ -= body.owner->size() + body_overhead;
}

void Server::shed_bytes(const Connection& spared) {
  for (auto next = connections_.begin();
       held_bytes_ > limits_.total_bytes && next != connections_.end(); ++next) {
    if (&*next != &spared && next->holds_bytes()) next->drop();
  }
}

Connection* Server::find(Ticket ticket) const {
  const auto found = open_requests_.find(ticket);
  return found == open_requests_.end() ? nullptr : found->second;
}

const Request* Server::request(Ticket ticket) const {
  const Connection* connection = find(ticket);
  return connection != nullptr ? connection->waiting_request() : nullptr;
}

const Origin& Server::origin(Ticket ticket) const { return find(ticket)->origin(); }

void Server::respond(Ticket ticket, const Response& response) {
  if (Connection* connection = find(ticket)) connection->begin(response, true);
}

void Server::begin(Ticket ticket, const Response& response) {
  if (Connection* connection = find(ticket)) connection->begin(response, false);
}

void Server::send(Ticket ticket, Body part) {
  if (Connection* connection = find(ticket)) connection->send(std::move(part));
}

void Server::finish(Ticket ticket) {
  if (Connection* connection = find(ticket)) connection->finish();
}

void Server::abort(Ticket ticket) {
  if (Connection* connection = find(ticket)) connection->abort();
}

bool Server::has_unsent_output() const {
  return std::ranges::any_of(connections_, &Connection::has_backlog);
}

}  // namespace fief::http
