#include "king/http/transport/syntax.hpp"

#include <fmt/core.h>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/fields.hpp>
#include <stdexcept>

#include "common/error.hpp"

namespace fief::http {
namespace {

namespace beast = boost::beast;
using beast::error_code;

std::string_view view(beast::string_view text) { return {text.data(), text.size()}; }

class BeastReader final : public RequestReader, beast::http::basic_parser<true> {
 public:
  explicit BeastReader(size_t max_body_bytes) : max_body_bytes_(max_body_bytes) {
    header_limit(max_head_bytes);
    body_limit(UINT64_MAX);
    eager(true);
    request.headers.reserve(8);
  }

  size_t read(std::string_view input) override {
    error_code error;
    size_t used = 0;
    try {
      used = put(boost::asio::buffer(input.data(), input.size()), error);
    } catch (const std::length_error&) {  // From a long header that is folded over lines.
      error = beast::http::error::header_limit;
    }
    if (error == beast::http::error::need_more && input.size() - used < max_head_bytes) return used;
    if (error == beast::http::error::need_more || error == beast::http::error::header_limit) {
      refuse_head(error);
    } else if (error && !refusal) {
      refusal = {400, "The request is not HTTP/1.1: " + error.message() + "."};
    }
    return used;
  }

 private:
  void refuse(Refusal why, error_code& error) {
    refusal = std::move(why);
    error = beast::http::error::bad_value;
  }

  void refuse_head(error_code& error) {
    refuse({431, fmt::format("A request may have {} headers, in {} KiB.", max_header_count,
                             max_head_bytes >> 10)},
           error);
  }

  void check_body_size(uint64_t more, error_code& error) {
    if (more <= max_body_bytes_ - request.body.size()) return;
    refuse({413, fmt::format("A request's body may have {} bytes.", max_body_bytes_)}, error);
  }

  void on_request_impl(beast::http::verb /*verb*/, beast::string_view method,
                       beast::string_view target, int version, error_code& /*error*/) override {
    request.method = view(method);
    request.url = view(target);
    head_bytes = target.size();
    is_old_version = version < 11;
  }

  void on_field_impl(beast::http::field /*field*/, beast::string_view name,
                     beast::string_view value, error_code& error) override {
    if (has_head) return;  // A trailer.
    head_bytes += name.size() + value.size();
    if (head_bytes > max_head_bytes || request.headers.size() == max_header_count) {
      return refuse_head(error);
    }
    request.headers.push_back({lower_case(view(name)), std::string(view(value))});
  }

  void on_header_impl(error_code& error) override {
    has_head = true;
    keeps_alive = keep_alive();
    // Beast passes over other codings, and would take their bytes for the next request.
    const auto coding = find_header(request.headers, "transfer-encoding");
    if (coding && (!chunked() || lower_case(*coding) != "chunked")) {
      return refuse({501, "The only transfer coding is chunked."}, error);
    }
    check_body_size(content_length().value_or(0), error);
  }

  void on_chunk_header_impl(uint64_t size, beast::string_view /*extensions*/,
                            error_code& error) override {
    check_body_size(size, error);
  }

  size_t on_body_impl(beast::string_view bytes, error_code& /*error*/) override {
    request.body += view(bytes);
    return bytes.size();
  }

  size_t on_chunk_body_impl(uint64_t /*left*/, beast::string_view bytes,
                            error_code& error) override {
    return on_body_impl(bytes, error);
  }

  void on_finish_impl(error_code& /*error*/) override { is_complete = true; }

  void on_response_impl(int /*status*/, beast::string_view /*reason*/, int /*version*/,
                        error_code& /*error*/) override {}
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/,
                         error_code& /*error*/) override {}

  size_t max_body_bytes_;
};

bool is_framing(const Header& header) {
  return is_named(header, "content-length") || is_named(header, "transfer-encoding") ||
         is_named(header, "connection");
}

}  // namespace

std::unique_ptr<RequestReader> RequestReader::make(size_t max_body_bytes) {
  return std::make_unique<BeastReader>(max_body_bytes);
}

std::string head_text(const ResponseHead& head) {
  if (head.status < 200 || head.status > 999) {
    throw Error(fmt::format("{} is not the status of a final response", head.status));
  }
  beast::http::fields fields;
  for (const Header& header : head.headers) {
    // Beast throws at about this size.
    if (!is_sendable(header) || header.name.size() + header.value.size() > max_head_bytes - 8) {
      throw Error(
          fmt::format("the header '{:.64}' is too long or has a forbidden character", header.name));
    }
    if (!is_framing(header)) fields.insert(header.name, header.value);
  }
  std::string text;
  const beast::http::fields::writer writer(fields, 11, head.status);
  for (const boost::asio::const_buffer part : writer.get()) {
    text.append(static_cast<const char*>(part.data()), part.size());
  }
  text.resize(text.size() - 2);
  return text;
}

}  // namespace fief::http
