#include "king/http/transfers.hpp"

namespace fief::http {

Transfers::Transfers(Loop& loop, long max_connections, OnEnd on_end)
    : loop_(loop),
      on_end_(std::move(on_end)),
      timer_(loop, [this] { act(CURL_SOCKET_TIMEOUT, 0); }),
      multi_(curl().multi_init()) {
  const auto set = [this](CURLMoption option, auto value) {
    curl().multi_setopt(multi_, option, value);
  };
  set(CURLMOPT_MAX_TOTAL_CONNECTIONS, max_connections);
  set(CURLMOPT_MAXCONNECTS, 16L);
  set(CURLMOPT_SOCKETDATA, this);
  set(
      CURLMOPT_SOCKETFUNCTION,
      +[](CURL* /*handle*/, int descriptor, int wanted, Transfers* self, void* /*data*/) {
        self->watch(descriptor, wanted);
        return 0;
      });
  set(CURLMOPT_TIMERDATA, this);
  set(
      CURLMOPT_TIMERFUNCTION, +[](CURLM* /*multi*/, long delay, Transfers* self) {
        // libuv runs a timer of no delay again at once, and libcurl can ask for that without end.
        delay < 0 ? self->timer_.stop() : self->timer_.start(std::chrono::milliseconds(delay + 1));
        return 0;
      });
}

void Transfers::add(Transfer& transfer) {
  transfer.set(CURLOPT_PRIVATE, &transfer);
  curl().multi_add_handle(multi_, transfer.handle());
}

void Transfers::watch(int descriptor, int wanted) {
  if (wanted == CURL_POLL_REMOVE) return static_cast<void>(polls_.erase(descriptor));
  const auto [poll, is_new] = polls_.try_emplace(descriptor, Socket{this, descriptor});
  if (is_new) uv_poll_init(loop_.get(), poll->second.raw(), descriptor);
  const int events = ((wanted & CURL_POLL_IN) != 0 ? UV_READABLE : 0) |
                     ((wanted & CURL_POLL_OUT) != 0 ? UV_WRITABLE : 0);
  uv_poll_start(poll->second.raw(), events, [](uv_poll_t* raw, int status, int ready) {
    Poll::enter(raw, [&](const Socket& socket) {
      const int found = ((ready & UV_READABLE) != 0 ? CURL_CSELECT_IN : 0) |
                        ((ready & UV_WRITABLE) != 0 ? CURL_CSELECT_OUT : 0);
      // With no events named, libcurl looks for itself, and so finds the cause of an error.
      socket.owner->act(socket.descriptor, status < 0 ? 0 : found);
    });
  });
}

void Transfers::act(int descriptor, int events) {
  int count = 0;
  curl().multi_socket_action(multi_, descriptor, events, &count);
  while (const CURLMsg* message = curl().multi_info_read(multi_, &count)) {
    Transfer* transfer = nullptr;
    curl().easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
    on_end_(*transfer, message->data.result);
  }
}

}  // namespace fief::http
