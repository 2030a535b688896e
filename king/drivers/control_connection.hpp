// One client of the control socket: its frames, its flow control, and when it closes.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "common/newt.hpp"
#include "king/drivers/driver.hpp"
#include "king/loop.hpp"

namespace fief {

inline constexpr size_t max_control_request_bytes = size_t{256} << 20;

// Sent as [0 %bail code name]. The codes are Vere's.
struct Refusal {
  int32_t code;
  std::string_view name;
};

class ControlConnection {
 public:
  struct Callbacks {
    std::function<void(ControlConnection& connection, Noun request)> on_request;
    // Nothing more can happen, and the owner should destroy the connection. Comes from the loop.
    Callback on_finished;
    // It has read more of a request that is large.
    Callback on_large_input;
    // It has added to replies that are large, and unread.
    Callback on_large_output;
  };

  ControlConnection(Loop& loop, Heap& heap, const Ship& ship, uv_stream_t* listener,
                    Callbacks callbacks);

  // Takes as many requests as the ship and the client have room for.
  void pump();
  // Takes no more requests. Those already taken are still answered.
  void stop_taking();
  // The same, and tells the client why. The request with this ticket, if any, gets no other reply.
  void refuse(Refusal refusal, uint32_t ticket = 0);

  void reply(Noun id, Noun body);
  // Keeps a request's id under a new ticket, and the connection open, until `settle`.
  uint32_t defer(Noun id);
  // Does nothing for a ticket that is not outstanding.
  void settle(uint32_t ticket, Noun body);

  // What it holds of requests that it has not taken.
  [[nodiscard]] size_t input_bytes() const { return input_bytes_; }
  [[nodiscard]] size_t output_bytes() const { return stream_.backlog(); }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] bool has_backlog() const { return output_bytes() != 0; }

 private:
  [[nodiscard]] bool has_room() const;
  std::optional<Noun> next_request();
  void on_end(int status);
  void on_drained();

  Heap& heap_;
  const Ship& ship_;
  Callbacks callbacks_;
  Stream stream_;
  FrameReader frames_;
  size_t input_bytes_ = 0;
  std::map<uint32_t, Root> deferred_ids_;
  uint32_t ticket_count_ = 0;
  bool is_taking_ = true;
  bool has_ended_ = false;  // The client will send no more.
};

}  // namespace fief
