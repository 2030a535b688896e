#include "king/http/download.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>

#include "common/error.hpp"
#include "common/printable.hpp"
#include "king/http/curl.hpp"
#include "king/http/message.hpp"
#include "king/sizes.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_bytes = size_t{1} << 30;
constexpr size_t bar_width = 30;

class Download final : public http::Transfer {
 public:
  explicit Download(const std::string& url) : Transfer(url) {
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 10L);
    // A pill is code, so one that was asked for safely must come safely.
    if (http::lower_case(url).starts_with("https")) set(CURLOPT_REDIR_PROTOCOLS_STR, "https");
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, 60L);
    set(CURLOPT_USERAGENT, "fief/" FIEF_VERSION);
  }

  std::string run() {
    const CURLcode code = http::curl().easy_perform(handle());
    if (has_terminal_) std::fputs("\r\x1b[K", stderr);
    if (code == CURLE_WRITE_ERROR) throw Error("it is over " + format_bytes(max_bytes));
    if (code != CURLE_OK) throw Error(failure_text(code));
    return std::move(body_);
  }

 private:
  size_t on_body(std::string_view bytes) override {
    if (bytes.size() > max_bytes - body_.size()) return 0;
    body_ += bytes;
    return bytes.size();
  }

  void on_progress(uint64_t expected, uint64_t moved) override {
    const auto now = std::chrono::steady_clock::now();
    if (!has_terminal_ || (now < next_draw_ && (moved == 0 || moved != expected))) return;
    next_draw_ = now + 100ms;
    std::string line = format_bytes(moved);
    if (expected != 0) {
      const std::string bar(std::min(moved, expected) * bar_width / expected, '=');
      line = fmt::format("[{:{}}] {} of {}", bar, bar_width, line, format_bytes(expected));
    }
    std::fputs(fmt::format("\rdownloading {}\x1b[K", line).c_str(), stderr);
  }

  std::string body_;
  bool has_terminal_ = isatty(STDERR_FILENO) == 1;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace

std::string download(const std::string& url) {
  try {
    return Download(url).run();
  } catch (const Error& error) {
    throw Error(printable(fmt::format(
        "cannot download {}: {}; check the URL, or give a file instead", url, error.what())));
  }
}

}  // namespace fief
