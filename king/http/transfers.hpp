// Runs libcurl's transfers on the loop.
#pragma once

#include <map>

#include "king/http/curl.hpp"
#include "king/loop.hpp"

namespace fief::http {

class Transfers {
 public:
  // It must not add or remove a transfer.
  using OnEnd = std::function<void(Transfer& transfer, CURLcode code)>;

  // Transfers past `max_connections` wait for one to end.
  Transfers(Loop& loop, long max_connections, OnEnd on_end);
  ~Transfers() { curl().multi_cleanup(multi_); }
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;

  void add(Transfer& transfer);
  void remove(Transfer& transfer) { curl().multi_remove_handle(multi_, transfer.handle()); }

 private:
  struct Socket {
    Transfers* owner;
    int descriptor;
  };
  using Poll = Handle<uv_poll_t, Socket>;

  void watch(int descriptor, int wanted);
  void act(int descriptor, int events);

  Loop& loop_;
  OnEnd on_end_;
  Timer timer_;
  std::map<int, Poll> polls_;
  CURLM* multi_;
};

}  // namespace fief::http
