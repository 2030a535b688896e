#include "king/http/curl.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "common/error.hpp"
#include "king/http/message.hpp"

namespace fief::http {
namespace {

// Becomes a pointer to whatever kind of function is wanted.
struct Symbol {
  template <typename Function>
  operator Function*() const {
    return reinterpret_cast<Function*>(address);
  }

  void* address;
};

Curl load() {
  void* library = dlopen("libcurl.so.4", RTLD_LAZY);
  const auto find = [&](const std::string& name) {
    void* address = library != nullptr ? dlsym(library, ("curl_" + name).c_str()) : nullptr;
    if (address == nullptr) throw Error(fmt::format("{}; install libcurl4", dlerror()));
    return Symbol{address};
  };
  return {find("easy_init"),           find("easy_cleanup"),     find("easy_setopt"),
          find("easy_getinfo"),        find("easy_perform"),     find("easy_pause"),
          find("easy_strerror"),       find("multi_init"),       find("multi_cleanup"),
          find("multi_setopt"),        find("multi_add_handle"), find("multi_remove_handle"),
          find("multi_socket_action"), find("multi_info_read"),  find("slist_append"),
          find("slist_free_all")};
}

}  // namespace

const Curl& curl() {
  static const Curl functions = load();
  return functions;
}

Transfer::Transfer(const std::string& url) {
  const std::string start = lower_case(std::string_view(url).substr(0, 8));
  const size_t host = start.starts_with("http://") ? 7 : 8;
  if ((host == 8 && start != "https://") || url.find_first_of("/?#", host) == host) {
    throw Error("the URL must start with http:// or https://, and a host");
  }
  if (std::ranges::any_of(url, [](unsigned char byte) { return byte <= ' ' || byte == 127; })) {
    throw Error("the URL has a space or a control character; write it as a % escape");
  }
  handle_ = curl().easy_init();
  if (handle_ == nullptr) throw Error("cannot start libcurl");

  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_ERRORBUFFER, failure_.data());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 60L);
  set(CURLOPT_QUICK_EXIT, 1L);  // Cancelling does not wait for a name to be looked up.
  // libcurl keeps a file of roots in memory between connections, but not if it has a folder too.
  set(CURLOPT_CAPATH, nullptr);
  if (const char* roots = std::getenv("SSL_CERT_FILE")) set(CURLOPT_CAINFO, roots);

  set(CURLOPT_WRITEDATA, this);
  set(
      CURLOPT_WRITEFUNCTION, +[](char* bytes, size_t /*one*/, size_t size, Transfer* self) {
        return self->on_body({bytes, size});
      });
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFODATA, this);
  set(
      CURLOPT_XFERINFOFUNCTION, +[](Transfer* self, curl_off_t expected, curl_off_t received,
                                    curl_off_t /*to_send*/, curl_off_t sent) {
        self->on_progress(expected, received + sent);
        return 0;
      });
}

Transfer::~Transfer() {
  // Closing a connection can call back, and the subclass has gone.
  set(CURLOPT_NOPROGRESS, 1L);
  curl().easy_cleanup(handle_);
}

std::string Transfer::failure_text(CURLcode code) const {
  return failure_[0] != 0 ? failure_.data() : curl().easy_strerror(code);
}

}  // namespace fief::http
