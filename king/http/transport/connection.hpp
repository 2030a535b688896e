// One client of the server. It has one request at a time:
//
//   reading -> waiting -> streaming -> draining -> reading again, or lingering
//
// The next request is not read until the last response has gone out, and not in the same turn of
// the loop. So a client that sends without reading holds no memory, and none can keep the loop.
#pragma once

#include <deque>

#include "king/http/transport/server.hpp"
#include "king/http/transport/syntax.hpp"

namespace fief::http {

class Connection {
 public:
  Connection(Server& server, int descriptor, const Origin& origin,
             const std::optional<Certificate>& certificate);
  ~Connection();

  // `place` is its own, in the server's list.
  void start(std::list<Connection>::iterator place);

  void begin(const Response& response, bool is_whole);
  void send(Body part);
  void finish();
  void abort();
  // Lets go of all the bytes that it holds, and ends.
  void give_way();

  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] const Request* waiting_request() const {
    return phase_ == Phase::waiting ? &reader_->request : nullptr;
  }
  [[nodiscard]] bool is_idle() const;
  [[nodiscard]] bool holds_bytes() const { return input_bytes_ + unsent_bytes_ != 0; }
  [[nodiscard]] bool has_backlog() const { return !unsent_.empty() || stream_.backlog() != 0; }

 private:
  enum class Phase { reading, waiting, streaming, draining, lingering, dropped };

  void on_data(std::string_view bytes);
  void on_end(int status);
  void on_drained();
  void on_time();

  void read_request();
  void refuse(const Refusal& refusal);
  void write_head(const Response& response, std::optional<uint64_t> length);
  void end_response();
  void linger();
  // Lets go of all that it holds now, and closes in the loop's next turn.
  void drop();
  // Destroys the connection.
  void close();

  void write(std::string_view bytes);
  void write(Body body);
  void write_now(std::string_view bytes);
  size_t write_some(std::string_view bytes);
  [[nodiscard]] bool has_room_for(std::string_view bytes) const;
  // Has `on_drained` follow, even if the stream has nothing to send.
  void await_drain() { stream_.outbox(); }
  void flush_tls();
  void count_bytes();
  void let_go();
  void made_progress();

  Server& server_;
  std::list<Connection>::iterator place_;
  int descriptor_;
  Origin origin_;
  Stream stream_;
  Timer timer_;
  std::optional<TlsSession> tls_;

  Phase phase_ = Phase::reading;
  uint64_t last_progress_ = 0;  // By the loop's clock.
  std::string input_;           // What the reader has not used.
  std::unique_ptr<RequestReader> reader_;
  size_t input_bytes_ = 0;  // In those two, as the server has counted them.
  Ticket ticket_ = 0;       // While its owner is still to answer, or to be told not to.
  bool has_ended_ = false;  // The client will send no more.
  bool is_resuming_ = false;

  bool keeps_alive_ = true;
  bool is_chunked_ = false;
  bool is_cut_short_ = false;
  std::optional<uint64_t> owed_bytes_;  // Of a streamed body that has a stated length.
  std::deque<Body> unsent_;             // What the stream has no room for yet.
  size_t unsent_bytes_ = 0;
};

}  // namespace fief::http
