// One of Iris's requests, and as much of its response as Iris has not been given.
//
// A response goes to Iris whole if it can, because many agents have never been sent a part and
// crash on one. It is streamed if it is large, or if it has no stated length and goes on.
#pragma once

#include <optional>

#include "common/heap.hpp"
#include "king/http/message.hpp"
#include "king/http/transfers.hpp"

namespace fief::http {

class Fetch final : public Transfer {
 public:
  // What all fetches share.
  struct Commons {
    Commons(Loop& loop, long max_connections);

    Transfers transfers;
    size_t held_bytes = 0;
  };

  // Throws Error for a request that cannot be sent as it is. `on_news` comes from the loop when
  // `take_event` may have something, and may destroy the fetch.
  Fetch(Loop& loop, Commons& commons, Request request, Callback on_news);
  ~Fetch() override;

  // The next $http-event. Each must be `acknowledge`d before there is another.
  std::optional<Noun> take_event(Heap& heap);
  void acknowledge();

  [[nodiscard]] const std::string& url() const { return request_.url; }
  // After the last event, there is a failure if this has text.
  [[nodiscard]] const std::optional<std::string>& ending() const { return ending_; }

 private:
  void set_headers();
  size_t on_head(std::string_view line);
  size_t on_body(std::string_view bytes) override;
  void on_progress(uint64_t expected, uint64_t moved) override;
  void end(CURLcode code);
  void stop(std::string failure);
  void start_streaming();

  Commons& commons_;
  Request request_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> header_lines_;
  Timer news_;
  Timer hold_;
  Timer stall_;

  ResponseHead head_;
  size_t head_bytes_ = 0;
  bool has_head_ = false;
  std::string body_;
  uint64_t body_bytes_ = 0;
  uint64_t moved_bytes_ = 0;
  std::optional<std::string> ending_;
  bool is_streaming_ = false;
  bool has_started_ = false;
  bool is_paused_ = false;
  bool awaits_ship_ = false;
};

// What Iris is told when there is no response at all.
Noun failure_event(Heap& heap);

}  // namespace fief::http
