#include "king/http/logins.hpp"

#include <algorithm>

#include "common/printable.hpp"
#include "common/tank.hpp"
#include "common/work_stack.hpp"

namespace fief::http {

using namespace std::chrono_literals;

std::string_view cookies_of(const Request& request) {
  return find_header(request.headers, "cookie").value_or("");
}

void Logins::replace(Noun set) {
  tokens_.emplace();
  WorkStack<Noun> trees;
  for (trees.push(set); !trees.empty();) {
    Noun token, left, right;
    if (!unpack(trees.pop(), token, left, right)) continue;
    if (token.is_atom()) tokens_->emplace(AtomView(token).bytes());
    trees.push(left);
    trees.push(right);
  }
}

bool Logins::include(std::string_view cookies) const {
  while (tokens_ && !cookies.empty()) {
    const std::string_view cookie = cookies.substr(0, cookies.find(';'));
    if (cookie.starts_with(cookie_start_)) {
      return tokens_->contains(std::string(cookie.substr(cookie_start_.size())));
    }
    cookies.remove_prefix(std::min(cookies.find_first_not_of("; ", cookie.size()), cookies.size()));
  }
  return false;
}

SlogStreams::SlogStreams(Loop& loop, Server& server)
    : server_(server), heartbeat_(loop, [this] {
        if (cookies_.empty()) heartbeat_.stop();
        send("\n");
      }) {}

void SlogStreams::open(Ticket ticket) {
  const Request* request = server_.request(ticket);
  if (request == nullptr) return;
  if (cookies_.empty()) heartbeat_.start(20s, 20s);
  cookies_.emplace(ticket, cookies_of(*request));
  const Headers headers{{"content-type", "text/event-stream"}, {"cache-control", "no-cache"}};
  server_.begin(ticket, {{200, headers}, {}});
}

void SlogStreams::print(Noun tank) {
  if (cookies_.empty()) return;
  std::string events;
  for (const std::string& line : layout_tank(tank)) {
    events += "data:";
    // After a bare newline, the kernel's text would be read as a field of the stream.
    for (const char byte : printable(line)) {
      events += byte;
      if (byte == '\n') events += "data:";
    }
    events += "\n\n";
  }
  send(std::move(events));
}

void SlogStreams::close_all_but(const Logins& logins) {
  std::erase_if(cookies_, [&](const auto& stream) {
    const bool is_out = !logins.include(stream.second);
    if (is_out) server_.finish(stream.first);
    return is_out;
  });
}

void SlogStreams::close_all() {
  send("data:urbit shutting down\n\n");
  close_all_but(Logins(""));
}

void SlogStreams::send(std::string bytes) {
  const Body body(std::move(bytes));
  for (const auto& [ticket, cookies] : cookies_) server_.send(ticket, body);
}

}  // namespace fief::http
