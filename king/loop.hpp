// libuv's loop and handles as C++ objects.
//
// A handle closes when it is destroyed, and none of its callbacks runs after that. It may be
// destroyed from inside one of them. An exception that leaves a callback ends `Loop::run`, which
// throws it. Handles must not outlive their loop.
#pragma once

#include <uv.h>

#include <chrono>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace fief {

// Throws "<what>: <libuv's text>" if `status` is an error.
void check_uv(int status, std::string_view what);

class File;
class Stream;

class Loop {
 public:
  Loop();
  ~Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  // Runs until `stop`. Before each wait it calls `between_turns`, then flushes the streams.
  void run(const std::function<void()>& between_turns);
  void stop() { is_stopping_ = true; }
  uv_loop_t* get() { return &loop_; }

  // Runs the body of a libuv callback, so that no exception unwinds through libuv.
  template <typename Body>
  static void guard(uv_loop_t* raw, const Body& body) {
    auto& loop = *static_cast<Loop*>(raw->data);
    if (loop.failure_) return;
    try {
      body();
    } catch (...) {
      loop.failure_ = std::current_exception();
    }
  }

 private:
  friend class Stream;

  uv_loop_t loop_{};
  bool is_stopping_ = false;
  std::exception_ptr failure_;
  std::vector<Stream*> unflushed_;
  std::vector<char> read_buffer_;  // Shared: a reader takes the bytes before its callback returns.
};

// Owns a libuv handle and the state that its callbacks use, until libuv has let go of both.
// The owner initializes `raw()` at once, in a way that cannot fail.
template <typename Raw, typename State>
class Handle {
 public:
  explicit Handle(State state) : block_(new Block{{}, std::move(state)}) { base()->data = block_; }
  ~Handle() {
    uv_close(base(), [](uv_handle_t* closed) { delete static_cast<Block*>(closed->data); });
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  [[nodiscard]] Raw* raw() const { return &block_->raw; }
  [[nodiscard]] uv_handle_t* base() const { return reinterpret_cast<uv_handle_t*>(raw()); }
  [[nodiscard]] State& state() const { return block_->state; }

  // From a libuv callback: calls `body` with the state, unless the handle has been destroyed.
  template <typename Body>
  static void enter(void* raw, const Body& body) {
    auto* handle = static_cast<uv_handle_t*>(raw);
    if (uv_is_closing(handle) != 0) return;
    Loop::guard(handle->loop, [&] { body(static_cast<Block*>(handle->data)->state); });
  }

 private:
  struct Block {
    Raw raw;
    State state;
  };

  Block* block_;
};

using Callback = std::function<void()>;

class Timer {
 public:
  Timer(Loop& loop, Callback on_time);

  // Replaces any earlier schedule. A nonzero `repeat` fires again at that interval.
  void start(std::chrono::milliseconds delay, std::chrono::milliseconds repeat = {});
  void stop() { uv_timer_stop(handle_.raw()); }

 private:
  Handle<uv_timer_t, Callback> handle_;
};

// Calls back from the loop after each delivery of a signal.
class Signal {
 public:
  Signal(Loop& loop, int number, Callback on_signal);

 private:
  Handle<uv_signal_t, Callback> handle_;
};

// Lets another thread have the loop call back. Several wakes may give one call.
class Waker {
 public:
  Waker(Loop& loop, Callback on_wake);

  void wake() { uv_async_send(handle_.raw()); }

 private:
  Handle<uv_async_t, Callback> handle_;
};

// Takes connections at a bound socket, of which it keeps a copy.
class Listener {
 public:
  // The callback must make a Stream of the connection that is waiting.
  using OnConnection = std::function<void(uv_stream_t* listener)>;

  Listener(Loop& loop, const File& socket, OnConnection on_connection);

 private:
  Handle<uv_pipe_t, OnConnection> handle_;
};

// A pipe, a Unix socket or a terminal.
class Stream {
 public:
  struct Callbacks {
    // The bytes last until the call returns.
    std::function<void(std::string_view bytes)> on_data = {};
    // Input has ended (UV_EOF), or a read or write has failed with this libuv status.
    std::function<void(int status)> on_end = {};
    // The backlog has become empty.
    Callback on_drained = {};
  };

  // Takes over the descriptor and makes it non-blocking. It does not read until told to.
  Stream(Loop& loop, int descriptor, Callbacks callbacks);
  // The same for the connection that is waiting at `listener`.
  Stream(Loop& loop, uv_stream_t* listener, Callbacks callbacks);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  void set_reading(bool reading);
  // Append here to send. It all goes out in one system call at the end of the loop's turn.
  std::string& outbox();
  // Bytes that the system has not taken yet.
  [[nodiscard]] size_t backlog() const;

 private:
  friend class Loop;
  using Pipe = Handle<uv_pipe_t, Callbacks>;

  Stream(Loop& loop, Callbacks callbacks);
  [[nodiscard]] uv_stream_t* stream() const { return reinterpret_cast<uv_stream_t*>(pipe_.raw()); }
  void flush();

  Loop& loop_;
  Pipe pipe_;
  std::string outbox_;
  bool is_reading_ = false;
  bool is_unflushed_ = false;
};

}  // namespace fief
