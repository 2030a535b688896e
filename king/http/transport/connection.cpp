#include "king/http/transport/connection.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <utility>

namespace fief::http {
namespace {

using namespace std::chrono_literals;

// A body goes to the socket a slice at a time, so that a slow client costs no copy of it.
constexpr size_t slice_bytes = size_t{48} << 10;
constexpr size_t small_bytes = size_t{4} << 10;
// If any pause made a connection idle, a crowd would push each other out before any was served.
constexpr uint64_t idle_milliseconds = 500;
// A client that has stopped sending has nearly always gone, but it may be waiting for its answer.
constexpr auto half_closed_time = 2s;

}  // namespace

Connection::Connection(Server& server, int descriptor, const Origin& origin,
                       const std::optional<Certificate>& certificate)
    : server_(server),
      descriptor_(descriptor),
      origin_(origin),
      stream_(server.loop_, descriptor,
              {[this](std::string_view bytes) { on_data(bytes); },
               [this](int status) { on_end(status); }, [this] { on_drained(); }}),
      timer_(server.loop_, [this] { on_time(); }) {
  if (certificate) tls_.emplace(*certificate);
}

Connection::~Connection() { let_go(); }

void Connection::start(std::list<Connection>::iterator place) {
  place_ = place;
  stream_.set_reading(true);
  made_progress();
}

void Connection::made_progress() {
  if (phase_ == Phase::dropped) return;
  server_.connections_.splice(server_.connections_.end(), server_.connections_, place_);
  last_progress_ = uv_now(server_.loop_.get());
  const bool is_our_turn = phase_ == Phase::waiting || (ticket_ != 0 && !has_backlog());
  if (!is_our_turn) return timer_.start(server_.limits_.client_time);
  timer_.start(has_ended_ ? half_closed_time : server_.limits_.response_time);
}

bool Connection::is_idle() const {
  return ticket_ == 0 && uv_now(server_.loop_.get()) - last_progress_ >= idle_milliseconds;
}

void Connection::count_bytes() {
  const size_t bytes = input_.size() + (reader_ ? reader_->size() : 0);
  server_.held_bytes_ += bytes - std::exchange(input_bytes_, bytes);
  if (holds_bytes()) server_.shed_bytes(*this);
}

void Connection::let_go() {
  for (const Body& body : unsent_) server_.release(body);
  unsent_.clear();
  unsent_bytes_ = 0;
  reader_.reset();
  std::string().swap(input_);
  count_bytes();
}

void Connection::on_data(std::string_view bytes) {
  if (phase_ == Phase::lingering || (phase_ == Phase::draining && !keeps_alive_)) return;
  auto state = TlsSession::State::open;
  if (tls_) {
    state = tls_->receive(bytes, input_);
    flush_tls();
    // A client that makes TLS reply, and reads nothing, would fill the memory.
    if (stream_.backlog() > 16 * slice_bytes) return close();
  } else {
    input_ += bytes;
  }
  if (state == TlsSession::State::failed) return drop();
  if (phase_ == Phase::reading && !is_resuming_) read_request();
  if (input_.size() >= max_head_bytes) stream_.set_reading(false);
  count_bytes();
  if (state == TlsSession::State::ended) on_end(UV_EOF);
}

void Connection::on_end(int status) {
  const bool is_unasked = phase_ == Phase::reading && !is_resuming_;
  const bool has_left = is_unasked || phase_ == Phase::streaming || phase_ == Phase::lingering;
  if (status != UV_EOF || has_left) return close();
  has_ended_ = true;
  stream_.set_reading(false);
  if (ticket_ != 0) made_progress();
}

void Connection::read_request() {
  if (input_.empty()) return;
  if (!reader_) reader_ = RequestReader::make(server_.limits_.body_bytes);
  const bool had_head = reader_->has_head;
  input_.erase(0, reader_->read(input_));
  if (origin_.is_unwelcome) {
    return refuse(
        {403, "This ship serves only the user who runs it. With -b 127.0.0.1, it serves all."});
  }
  if (reader_->refusal) return refuse(*reader_->refusal);
  if (reader_->is_complete && input_.capacity() > small_bytes) input_.shrink_to_fit();
  if (reader_->is_complete) {
    phase_ = Phase::waiting;
    keeps_alive_ = reader_->keeps_alive;
    ticket_ = ++server_.ticket_count_;
    server_.open_requests_.emplace(ticket_, this);
    server_.callbacks_.on_request(ticket_, reader_->request);
    if (phase_ == Phase::waiting) made_progress();
  } else if (reader_->has_head) {
    const auto expected = find_header(reader_->request.headers, "expect");
    if (!had_head && expected && lower_case(*expected) == "100-continue") {
      write("HTTP/1.1 100 Continue\r\n\r\n");
    }
    made_progress();
  }
}

void Connection::refuse(const Refusal& refusal) {
  phase_ = Phase::waiting;
  keeps_alive_ = false;
  begin(Response::text(refusal.status, refusal.reason), true);
}

void Connection::write_head(const Response& response, std::optional<uint64_t> length) {
  std::string framing;
  if (length) framing = "content-length: " + std::to_string(*length) + "\r\n";
  if (is_chunked_) framing = "transfer-encoding: chunked\r\n";
  if (!keeps_alive_) framing += "connection: close\r\n";
  if (keeps_alive_ && reader_->is_old_version) framing += "connection: keep-alive\r\n";
  framing += "\r\n";
  write(response.head_text);
  write(framing);
}

void Connection::begin(const Response& response, bool is_whole) {
  if (phase_ != Phase::waiting) return;
  const bool is_empty = response.status == 204 || response.status == 304;
  const bool is_head = reader_->request.method == "HEAD";
  const bool has_body = !is_empty && !is_head && response.status != 205;
  std::optional<uint64_t> length = response.stated_length;
  if (is_whole && !(is_head && response.body.bytes.empty())) length = response.body.bytes.size();
  if (response.status == 205) length = 0;
  if (is_empty) length.reset();
  is_chunked_ = has_body && !length && !reader_->is_old_version;
  // Without a length or chunks, only closing can end a body. A client that wants no body has all
  // it needs, and must not send more while the parts go on.
  if (has_body ? !length && !is_chunked_ : !is_whole) keeps_alive_ = false;
  write_head(response, length);

  reader_.reset();
  phase_ = Phase::streaming;
  owed_bytes_ = has_body ? length : 0;
  if (has_body) send(response.body);
  if (is_whole) return finish();
  count_bytes();
  made_progress();
}

void Connection::send(Body part) {
  if (phase_ != Phase::streaming) return;
  if (unsent_bytes_ > server_.limits_.stream_backlog_bytes) return drop();
  if (owed_bytes_) {
    // Bytes past the stated length would be taken for another response.
    part.bytes = part.bytes.substr(0, *owed_bytes_);
    *owed_bytes_ -= part.bytes.size();
  }
  if (part.bytes.empty()) return;
  if (is_chunked_) write(fmt::format("{:x}\r\n", part.bytes.size()));
  write(std::move(part));
  if (is_chunked_) write("\r\n");
  count_bytes();
}

void Connection::finish() {
  if (phase_ != Phase::streaming) return;
  if (owed_bytes_.value_or(0) != 0) return abort();
  if (is_chunked_) write("0\r\n\r\n");
  end_response();
}

void Connection::abort() {
  if (phase_ != Phase::streaming) return;
  keeps_alive_ = false;
  is_cut_short_ = true;
  end_response();
}

void Connection::end_response() {
  phase_ = Phase::draining;
  server_.open_requests_.erase(std::exchange(ticket_, 0));
  count_bytes();
  made_progress();
  await_drain();
}

void Connection::write_now(std::string_view bytes) {
  if (!tls_) return static_cast<void>(stream_.outbox() += bytes);
  tls_->send(bytes);
  flush_tls();
}

void Connection::flush_tls() {
  if (tls_->has_output()) tls_->take_output(stream_.outbox());
}

bool Connection::has_room_for(std::string_view bytes) const {
  return unsent_.empty() && stream_.backlog() < slice_bytes && bytes.size() <= slice_bytes;
}

void Connection::write(std::string_view bytes) {
  has_room_for(bytes) ? write_now(bytes) : write(Body(std::string(bytes)));
}

void Connection::write(Body body) {
  if (has_room_for(body.bytes)) return write_now(body.bytes);
  unsent_bytes_ += body.bytes.size();
  server_.hold(body);
  unsent_.push_back(std::move(body));
  await_drain();
}

// Says how much of `bytes` is on its way. Only what the socket has no room for is copied.
size_t Connection::write_some(std::string_view bytes) {
  if (!tls_ && stream_.backlog() == 0 && bytes.size() > slice_bytes) {
    const ssize_t sent = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent == std::ssize(bytes)) return sent;
    const size_t used = std::max<ssize_t>(sent, 0);
    write_now(bytes.substr(used, slice_bytes));
    return std::min(used + slice_bytes, bytes.size());
  }
  write_now(bytes.substr(0, slice_bytes));
  return std::min(slice_bytes, bytes.size());
}

void Connection::on_drained() {
  if (phase_ == Phase::dropped || phase_ == Phase::lingering || stream_.backlog() != 0) return;
  while (!unsent_.empty() && stream_.backlog() < slice_bytes) {
    Body& next = unsent_.front();
    const size_t size = write_some(next.bytes);
    next.bytes.remove_prefix(size);
    unsent_bytes_ -= size;
    if (!next.bytes.empty()) continue;
    server_.release(next);
    unsent_.pop_front();
  }
  if (phase_ == Phase::streaming || (phase_ == Phase::draining && has_backlog())) {
    return made_progress();
  }
  if (phase_ != Phase::draining) return;
  if (!keeps_alive_ || (has_ended_ && input_.empty())) return linger();
  phase_ = Phase::reading;
  is_resuming_ = !input_.empty();
  if (is_resuming_) timer_.start(0ms);
}

// Closing a socket that has unread input resets it, and the client may then lose its response.
void Connection::linger() {
  if (tls_ && !is_cut_short_) {
    tls_->close();
    flush_tls();
    tls_.reset();
    keeps_alive_ = false;
    if (has_backlog()) return;  // This is called again once that has gone.
  }
  if (has_ended_) return close();
  phase_ = Phase::lingering;
  shutdown(descriptor_, SHUT_WR);
  stream_.set_reading(true);
  timer_.start(half_closed_time);
}

void Connection::on_time() {
  if (std::exchange(is_resuming_, false) && phase_ == Phase::reading) {
    made_progress();
    read_request();
    count_bytes();
    if (has_ended_ && phase_ == Phase::reading) return close();
    return stream_.set_reading(!has_ended_ && input_.size() < max_head_bytes);
  }
  if (phase_ != Phase::waiting || has_ended_) return close();
  const Ticket ticket = ticket_;
  refuse({504, "The response did not come in time."});
  if (server_.callbacks_.on_cancel) server_.callbacks_.on_cancel(ticket);
}

void Connection::give_way() {
  if (phase_ != Phase::reading || !reader_) return drop();
  std::string().swap(input_);
  refuse({503, "Too much is being sent at once. Try again."});
}

void Connection::drop() {
  phase_ = Phase::dropped;
  let_go();
  stream_.set_reading(false);
  timer_.start(0ms);
}

void Connection::close() {
  Server& server = server_;
  const Ticket ticket = ticket_;
  server.open_requests_.erase(ticket);
  server.connections_.erase(place_);
  if (ticket != 0 && server.callbacks_.on_cancel) server.callbacks_.on_cancel(ticket);
}

}  // namespace fief::http
