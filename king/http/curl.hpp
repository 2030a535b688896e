// libcurl, which is loaded when it is first needed. It brings some thirty libraries with it, and
// they would cost every start of every command more time and memory than the king itself does.
#pragma once

#include <curl/curl.h>

#include <array>
#include <string>

namespace fief::http {

struct Curl {
  decltype(&curl_easy_init) easy_init;
  decltype(&curl_easy_cleanup) easy_cleanup;
  decltype(&curl_easy_setopt) easy_setopt;
  decltype(&curl_easy_getinfo) easy_getinfo;
  decltype(&curl_easy_perform) easy_perform;
  decltype(&curl_easy_pause) easy_pause;
  decltype(&curl_easy_strerror) easy_strerror;
  decltype(&curl_multi_init) multi_init;
  decltype(&curl_multi_cleanup) multi_cleanup;
  decltype(&curl_multi_setopt) multi_setopt;
  decltype(&curl_multi_add_handle) multi_add_handle;
  decltype(&curl_multi_remove_handle) multi_remove_handle;
  decltype(&curl_multi_socket_action) multi_socket_action;
  decltype(&curl_multi_info_read) multi_info_read;
  decltype(&curl_slist_append) slist_append;
  decltype(&curl_slist_free_all) slist_free_all;
};

// Throws Error if the library is not installed.
const Curl& curl();

// One request, by HTTP or by HTTPS with the server's certificate and name verified.
class Transfer {
 public:
  // Throws Error for any other kind of URL.
  explicit Transfer(const std::string& url);
  virtual ~Transfer();
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  [[nodiscard]] CURL* handle() const { return handle_; }
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl().easy_setopt(handle_, option, value);
  }
  [[nodiscard]] std::string failure_text(CURLcode code) const;

 private:
  // Gives what a write callback does: the count, 0 to fail, or CURL_WRITEFUNC_PAUSE.
  virtual size_t on_body(std::string_view bytes) = 0;
  // The counts are of the body that is expected (0 if unknown), and of all that has moved.
  virtual void on_progress(uint64_t expected, uint64_t moved) = 0;

  CURL* handle_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> failure_{};
};

}  // namespace fief::http
