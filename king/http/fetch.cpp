#include "king/http/fetch.hpp"

#include <fmt/core.h>

#include <utility>

#include "common/error.hpp"
#include "common/shares.hpp"
#include "king/http/nouns.hpp"
#include "king/sizes.hpp"

namespace fief::http {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_head_bytes = size_t{256} << 10;
constexpr uint64_t max_body_bytes = uint64_t{512} << 20;  // Iris keeps all of it in its state.
constexpr size_t max_whole_bytes = size_t{32} << 20;
constexpr size_t max_held_bytes = size_t{128} << 20;
constexpr size_t part_bytes = size_t{1} << 20;
constexpr auto hold_time = 1s;
constexpr auto stall_time = 5min;

// libcurl would tidy this up.
std::string target_of(std::string_view url) {
  url = url.substr(0, url.find('#'));
  url.remove_prefix(std::min(url.find_first_of("/?", url.find("//") + 2), url.size()));
  return (url.starts_with('/') ? "" : "/") + std::string(url);
}

std::string_view trimmed(std::string_view text) {
  constexpr auto spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

}  // namespace

Noun failure_event(Heap& heap) {
  return heap.tuple("start", heap.tuple(504, 0), 0, Noun::loobean(true));
}

Fetch::Commons::Commons(Loop& loop, long max_connections)
    : transfers(loop, max_connections,
                [](Transfer& ended, CURLcode code) { static_cast<Fetch&>(ended).end(code); }) {}

Fetch::Fetch(Loop& loop, Commons& commons, Request request, Callback on_news)
    : Transfer(request.url),
      commons_(commons),
      request_(std::move(request)),
      header_lines_(nullptr, curl().slist_free_all),
      news_(loop, std::move(on_news)),
      hold_(loop, [this] { start_streaming(); }),
      stall_(loop, [this] { stop("nothing has moved for five minutes"); }) {
  const std::string& method = request_.method;
  if (!is_token(method)) throw Error("the method has a forbidden character");
  set(CURLOPT_CUSTOMREQUEST, method.c_str());
  set(CURLOPT_REQUEST_TARGET, target_of(request_.url).c_str());
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(CURLOPT_PROXY, "");
  if (method == "HEAD") {
    set(CURLOPT_NOBODY, 1L);
  } else if (!request_.body.empty() || method == "POST" || method == "PUT" || method == "PATCH") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    set(CURLOPT_POSTFIELDS, request_.body.data());
  }
  set_headers();
  set(CURLOPT_HEADERDATA, this);
  set(
      CURLOPT_HEADERFUNCTION, +[](char* line, size_t /*one*/, size_t size, Fetch* self) {
        return self->on_head({line, size});
      });
  stall_.start(stall_time);
  commons_.held_bytes += request_.body.size();
  commons_.transfers.add(*this);
}

Fetch::~Fetch() {
  commons_.transfers.remove(*this);
  commons_.held_bytes -= request_.body.size() + body_.size();
}

void Fetch::set_headers() {
  const auto add = [this](const std::string& line) {
    header_lines_.reset(curl().slist_append(header_lines_.release(), line.c_str()));
  };
  for (const Header& header : request_.headers) {
    if (!is_sendable(header)) {
      throw Error(fmt::format("the header '{:.64}' has a forbidden character", header.name));
    }
    if (is_named(header, "content-length") || is_named(header, "transfer-encoding")) continue;
    add(header.name + (trimmed(header.value).empty() ? ";" : ": " + header.value));
  }
  // A name with a bare colon keeps libcurl from adding its own.
  for (const std::string name : {"accept", "content-type", "expect"}) {
    if (!find_header(request_.headers, name)) add(name + ":");
  }
  set(CURLOPT_HTTPHEADER, header_lines_.get());
}

size_t Fetch::on_head(std::string_view line) {
  head_bytes_ += line.size();
  if (head_bytes_ > max_head_bytes) stop("the headers are over " + format_bytes(max_head_bytes));
  if (ending_) return 0;
  if (has_head_) return line.size();  // A trailer.
  const size_t colon = line.find(':');
  if (line.starts_with("HTTP/")) {
    head_.headers.clear();  // Those of a 1xx response.
  } else if (trimmed(line).empty()) {
    long status = 0;
    curl().easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
    head_.status = status;
    has_head_ = status >= 200 || status == 101;
    if (has_head_ && !find_header(head_.headers, "content-length")) hold_.start(hold_time);
  } else if ((line[0] == ' ' || line[0] == '\t') && !head_.headers.empty()) {
    (head_.headers.back().value += ' ') += trimmed(line);
  } else if (colon != std::string_view::npos) {
    head_.headers.push_back(
        {lower_case(line.substr(0, colon)), std::string(trimmed(line.substr(colon + 1)))});
  }
  return line.size();
}

size_t Fetch::on_body(std::string_view bytes) {
  if (body_.size() >= fit_to_memory(max_whole_bytes) ||
      commons_.held_bytes >= fit_to_memory(max_held_bytes))
    start_streaming();
  if (body_bytes_ + bytes.size() > fit_to_memory(max_body_bytes))
    stop("the body is over " + format_bytes(fit_to_memory(max_body_bytes)));
  if (ending_) return 0;
  if (is_streaming_) news_.start(0ms);
  is_paused_ = is_streaming_ && body_.size() >= part_bytes;
  if (is_paused_) {
    stall_.stop();
    return CURL_WRITEFUNC_PAUSE;
  }
  body_ += bytes;
  body_bytes_ += bytes.size();
  commons_.held_bytes += bytes.size();
  return bytes.size();
}

void Fetch::on_progress(uint64_t /*expected*/, uint64_t moved) {
  if (std::exchange(moved_bytes_, moved) != moved && !is_paused_) stall_.start(stall_time);
}

void Fetch::start_streaming() {
  // Iris follows these at once, under the same id, and would take later parts for the next page.
  const bool is_followed = head_.status == 301 || head_.status == 303 || head_.status == 307;
  if (is_followed && find_header(head_.headers, "location")) return stop("");
  is_streaming_ = true;
  news_.start(0ms);
}

void Fetch::stop(std::string failure) {
  if (!ending_) ending_ = std::move(failure);
  news_.start(0ms);
}

void Fetch::end(CURLcode code) { stop(code == CURLE_OK ? "" : failure_text(code)); }

std::optional<Noun> Fetch::take_event(Heap& heap) {
  const bool has_part = is_streaming_ && (!has_started_ || !body_.empty());
  if (awaits_ship_ || (!ending_ && !has_part)) return std::nullopt;
  awaits_ship_ = true;
  if (ending_ && !ending_->empty())
    return has_started_ ? heap.tuple("cancel", 0) : failure_event(heap);
  commons_.held_bytes -= body_.size();
  const Noun rest =
      heap.cell(body_noun(heap, std::exchange(body_, {})), Noun::loobean(ending_.has_value()));
  if (std::exchange(has_started_, true)) return heap.tuple("continue", rest);
  return heap.tuple("start", head_noun(heap, head_), rest);
}

void Fetch::acknowledge() {
  awaits_ship_ = false;
  news_.start(0ms);
  if (!std::exchange(is_paused_, false)) return;
  stall_.start(stall_time);
  const CURLcode code = curl().easy_pause(handle(), CURLPAUSE_CONT);
  if (code != CURLE_OK) end(code);
}

}  // namespace fief::http
