#include "king/http/transport/server.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "common/digits.hpp"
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

Server::Port::Port(Server& server, File socket, uint16_t port)
    : listener(
          server.loop_, std::move(socket),
          [&server] { return !server.is_full() || server.idlest() != server.connections_.end(); },
          [this, &server, port](int descriptor, const PeerAddress& peer) {
            server.accept(descriptor, {peer, port, certificate.has_value()});
          }) {}

uint16_t Server::listen(File socket) {
  const uint16_t port = port_of(socket);
  ports_.try_emplace(port, *this, std::move(socket), port);
  return port;
}

void Server::secure(uint16_t port, Certificate certificate) {
  ports_.at(port).certificate = std::move(certificate);
}

std::list<Connection>::iterator Server::idlest() {
  return std::ranges::find_if(connections_, &Connection::is_idle);
}

void Server::accept(int descriptor, Origin origin) {
  origin.is_unwelcome = owner_check_ && !owner_check_->passes(descriptor);
  if (is_full()) connections_.erase(idlest());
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
  while (held_bytes_ > limits_.total_bytes) {
    const auto slowest = std::ranges::find_if(connections_, [&](const Connection& each) {
      return &each != &spared && each.holds_bytes();
    });
    if (slowest == connections_.end()) return;
    slowest->give_way();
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
