#include "king/loop.hpp"

#include <memory>
#include <utility>

#include "common/error.hpp"
#include "king/descriptors.hpp"

namespace fief {

void check_uv(int status, std::string_view what) {
  if (status < 0) throw Error(std::string(what) + ": " + uv_strerror(status));
}

Loop::Loop() : read_buffer_(size_t{64} << 10) {
  check_uv(uv_loop_init(&loop_), "cannot start the event loop");
  loop_.data = this;
}

Loop::~Loop() {
  uv_run(&loop_, UV_RUN_NOWAIT);  // Frees the handles that have been destroyed.
  uv_loop_close(&loop_);
}

void Loop::run(const std::function<void()>& between_turns) {
  // Timers fire inside uv_run ahead of its wait, so only a prepare handle sees all that they did.
  Handle<uv_prepare_t, Callback> before_wait([&] {
    do {
      between_turns();
      if (unflushed_.empty()) break;
      while (!unflushed_.empty()) {
        Stream* stream = unflushed_.back();
        unflushed_.pop_back();
        stream->flush();
      }
    } while (!failure_);
  });
  uv_prepare_init(&loop_, before_wait.raw());
  uv_prepare_start(before_wait.raw(), [](uv_prepare_t* raw) {
    decltype(before_wait)::enter(raw, [](Callback& callback) { callback(); });
    const auto& loop = *static_cast<Loop*>(raw->loop->data);
    if (loop.is_stopping_ || loop.failure_) uv_stop(raw->loop);
  });
  uv_run(&loop_, UV_RUN_DEFAULT);
  is_stopping_ = false;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

namespace {

template <typename Raw>
void call_back(Raw* raw) {
  Handle<Raw, Callback>::enter(raw, [](Callback& callback) { callback(); });
}

}  // namespace

Timer::Timer(Loop& loop, Callback on_time) : handle_(std::move(on_time)) {
  uv_timer_init(loop.get(), handle_.raw());
}

void Timer::start(std::chrono::milliseconds delay, std::chrono::milliseconds repeat) {
  uv_update_time(handle_.raw()->loop);  // The turn may have been long.
  uv_timer_start(handle_.raw(), call_back, delay.count(), repeat.count());
}

Signal::Signal(Loop& loop, int number, Callback on_signal) : handle_(std::move(on_signal)) {
  uv_signal_init(loop.get(), handle_.raw());
  const auto deliver = [](uv_signal_t* raw, int /*number*/) { call_back(raw); };
  check_uv(uv_signal_start(handle_.raw(), deliver, number), "cannot watch for a signal");
}

Waker::Waker(Loop& loop, Callback on_wake) : handle_(std::move(on_wake)) {
  uv_async_init(loop.get(), handle_.raw(), call_back);
}

Listener::Listener(Loop& loop, const File& socket, OnConnection on_connection)
    : handle_(std::move(on_connection)) {
  const std::string failure = "cannot listen at " + socket.name();
  uv_pipe_init(loop.get(), handle_.raw(), 0);
  check_uv(uv_pipe_open(handle_.raw(), copy_descriptor(socket)), failure);
  const auto deliver = [](uv_stream_t* raw, int status) {
    if (status == 0)
      decltype(handle_)::enter(raw, [raw](OnConnection& callback) { callback(raw); });
  };
  check_uv(uv_listen(reinterpret_cast<uv_stream_t*>(handle_.raw()), SOMAXCONN, deliver), failure);
}

Stream::Stream(Loop& loop, Callbacks callbacks) : loop_(loop), pipe_(std::move(callbacks)) {
  uv_pipe_init(loop.get(), pipe_.raw(), 0);
}

Stream::Stream(Loop& loop, int descriptor, Callbacks callbacks)
    : Stream(loop, std::move(callbacks)) {
  check_uv(uv_pipe_open(pipe_.raw(), descriptor), "cannot open a stream");
}

Stream::Stream(Loop& loop, uv_stream_t* listener, Callbacks callbacks)
    : Stream(loop, std::move(callbacks)) {
  check_uv(uv_accept(listener, stream()), "cannot accept a connection");
}

Stream::~Stream() { std::erase(loop_.unflushed_, this); }

void Stream::set_reading(bool reading) {
  if (std::exchange(is_reading_, reading) == reading) return;
  if (!reading) {
    uv_read_stop(stream());
    return;
  }
  const auto lend = [](uv_handle_t* raw, size_t /*size*/, uv_buf_t* buffer) {
    auto& bytes = static_cast<Loop*>(raw->loop->data)->read_buffer_;
    *buffer = uv_buf_init(bytes.data(), bytes.size());
  };
  uv_read_start(stream(), lend, [](uv_stream_t* raw, ssize_t size, const uv_buf_t* buffer) {
    Pipe::enter(raw, [&](Callbacks& callbacks) {
      if (size > 0) callbacks.on_data({buffer->base, static_cast<size_t>(size)});
      if (size < 0 && callbacks.on_end) callbacks.on_end(static_cast<int>(size));
    });
  });
}

std::string& Stream::outbox() {
  if (!std::exchange(is_unflushed_, true)) loop_.unflushed_.push_back(this);
  return outbox_;
}

size_t Stream::backlog() const { return outbox_.size() + stream()->write_queue_size; }

void Stream::flush() {
  static constexpr auto report = [](uv_stream_t* raw, int status) {
    Pipe::enter(raw, [&](Callbacks& callbacks) {
      if (status < 0 && callbacks.on_end) callbacks.on_end(status);
      if (status == 0 && raw->write_queue_size == 0 && callbacks.on_drained) callbacks.on_drained();
    });
  };

  is_unflushed_ = false;
  uv_buf_t buffer{outbox_.data(), outbox_.size()};
  const int result = uv_try_write(stream(), &buffer, 1);
  const size_t sent = result < 0 ? 0 : result;
  if (sent == outbox_.size()) {
    outbox_.clear();
    if (outbox_.capacity() > loop_.read_buffer_.size()) outbox_.shrink_to_fit();
    report(stream(), 0);
    return;
  }

  struct Write {
    uv_write_t request;
    std::string bytes;
  };
  auto* write = new Write{{}, std::exchange(outbox_, {})};
  write->request.data = write;
  buffer = {write->bytes.data() + sent, write->bytes.size() - sent};
  const int status = uv_write(&write->request, stream(), &buffer, 1, [](uv_write_t* done, int end) {
    const std::unique_ptr<Write> owner(static_cast<Write*>(done->data));
    report(done->handle, end);
  });
  if (status < 0) {
    delete write;
    report(stream(), status);
  }
}

}  // namespace fief
