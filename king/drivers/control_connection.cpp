#include "king/drivers/control_connection.hpp"

#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/shares.hpp"
#include "king/socket_file.hpp"

namespace fief {
namespace {

constexpr size_t max_deferred_requests = 256;
constexpr size_t max_backlog_bytes = size_t{4} << 20;
constexpr size_t frame_header_bytes = 5;
constexpr size_t small_input_bytes = size_t{4} << 10;
constexpr size_t large_bytes = size_t{1} << 20;

}  // namespace

ControlConnection::ControlConnection(Loop& loop, Heap& heap, const Ship& ship,
                                     uv_stream_t* listener, Callbacks callbacks)
    : heap_(heap),
      ship_(ship),
      callbacks_(std::move(callbacks)),
      stream_(loop, listener,
              {[this](std::string_view bytes) {
                 frames_.feed(bytes);
                 input_bytes_ += bytes.size();
                 pump();
                 if (input_bytes_ >= large_bytes) callbacks_.on_large_input();
               },
               [this](int status) { on_end(status); }, [this] { on_drained(); }}),
      frames_(fit_to_memory(max_control_request_bytes)) {}

bool ControlConnection::has_room() const {
  // However busy the ship is, a client can ask how it is doing, or interrupt it.
  const bool is_light = deferred_ids_.empty() && input_bytes_ < small_input_bytes;
  return is_taking_ && (is_light || !ship_.is_backed_up()) &&
         deferred_ids_.size() < max_deferred_requests && stream_.backlog() < max_backlog_bytes;
}

void ControlConnection::pump() {
  while (has_room()) {
    const auto request = next_request();
    if (!request) break;
    callbacks_.on_request(*this, *request);
  }
  // So input is read, and its end is seen, only once every whole frame has been taken.
  stream_.set_reading(has_room());
}

std::optional<Noun> ControlConnection::next_request() {
  std::optional<std::string_view> frame;
  try {
    frame = frames_.next();
  } catch (const Error&) {
    refuse({-1, "newt-decode"});
  }
  if (!frame) return std::nullopt;
  input_bytes_ -= frame_header_bytes + frame->size();
  try {
    if (const auto request = try_cue(heap_, *frame, max_message_cells())) return request;
    refuse({-1, "cue-none"});
  } catch (const std::bad_alloc&) {
    refuse({-11, "too-many-cells"});
  }
  return std::nullopt;
}

void ControlConnection::stop_taking() {
  is_taking_ = false;
  frames_ = FrameReader();
  input_bytes_ = 0;
  stream_.set_reading(false);
}

void ControlConnection::refuse(Refusal refusal, uint32_t ticket) {
  deferred_ids_.erase(ticket);
  reply(Noun(), heap_.tuple("bail", static_cast<uint32_t>(refusal.code), refusal.name));
  stop_taking();
}

void ControlConnection::reply(Noun id, Noun body) {
  try {
    append_frame(stream_.outbox(), heap_.cell(id, body));
  } catch (const std::bad_alloc&) {
    append_frame(stream_.outbox(), heap_.tuple(id, "bail", heap_.tuple("meme", 0), 0));
  }
  if (stream_.backlog() >= large_bytes) callbacks_.on_large_output();
}

uint32_t ControlConnection::defer(Noun id) {
  deferred_ids_.try_emplace(deferred_ids_.end(), ++ticket_count_, heap_, id);
  return ticket_count_;
}

void ControlConnection::settle(uint32_t ticket, Noun body) {
  const auto found = deferred_ids_.find(ticket);
  if (found == deferred_ids_.end()) return;
  reply(*found->second, body);
  deferred_ids_.erase(found);
}

void ControlConnection::on_end(int status) {
  if (status != UV_EOF) return Callback(callbacks_.on_finished)();
  has_ended_ = true;
  if (frames_.has_bytes()) refuse({-1, "newt-decode"});
  stop_taking();
  if (!has_backlog()) on_drained();
}

void ControlConnection::on_drained() {
  if (is_taking_) return pump();
  // The call destroys this connection, so it is made on a copy.
  if (deferred_ids_.empty() && !has_backlog()) Callback(callbacks_.on_finished)();
}

}  // namespace fief
