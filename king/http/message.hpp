// HTTP messages, as the server and the client both hold them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fief::http {

struct Header {
  std::string name;
  std::string value;
};
// In order, and names may repeat. Those that were received have their names in lower case.
using Headers = std::vector<Header>;

struct Request {
  std::string method;
  std::string url;  // As it is written, with its query and its percent escapes.
  Headers headers;
  std::string body;
};

struct ResponseHead {
  unsigned status = 200;
  Headers headers;
};

// Bytes that stay where they are while any number of clients read them.
struct Body {
  Body() = default;
  explicit Body(std::string text)
      : owner(std::make_shared<const std::string>(std::move(text))), bytes(*owner) {}

  std::shared_ptr<const std::string> owner;
  std::string_view bytes;
};

std::string lower_case(std::string_view text);
// Whether a name is `lower`, in whatever case.
bool is_named(const Header& header, std::string_view lower);
// The value of the first header of that name.
std::optional<std::string_view> find_header(const Headers& headers, std::string_view lower);

// A method or a header's name.
bool is_token(std::string_view text);
// Whether the header can be sent as exactly one line.
bool is_sendable(const Header& header);

// `bytes=first-last`. Either may be missing, and a `last` alone counts from the end.
struct ByteRange {
  std::optional<uint64_t> first;
  std::optional<uint64_t> last;
};
// Nothing unless the request asks for one well-formed range. It then gets the whole.
std::optional<ByteRange> requested_range(const Request& request);

}  // namespace fief::http
