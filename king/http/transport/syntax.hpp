// HTTP/1.1 as bytes. Boost.Beast reads and writes them, and only syntax.cpp includes it.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "king/http/message.hpp"

namespace fief::http {

inline constexpr size_t max_head_bytes = size_t{64} << 10;
inline constexpr size_t max_header_count = 256;

// Why a request gets no further than the server.
struct Refusal {
  unsigned status;
  std::string reason;
};

// Reads one request.
class RequestReader {
 public:
  static std::unique_ptr<RequestReader> make(size_t max_body_bytes);
  virtual ~RequestReader() = default;

  // Says how much of `input` it used. The rest must be offered again, with what follows it.
  virtual size_t read(std::string_view input) = 0;
  [[nodiscard]] size_t size() const { return head_bytes + request.body.size(); }

  Request request;
  size_t head_bytes = 0;
  bool has_head = false;
  bool is_complete = false;
  bool is_old_version = false;  // HTTP/1.0, which has no chunks.
  bool keeps_alive = false;
  std::optional<Refusal> refusal;
};

// The status line and the headers, without the blank line that ends them. Leaves out those that
// frame a message, which are the connection's to write. Throws Error for a head that cannot be
// sent as it is.
std::string head_text(const ResponseHead& head);

}  // namespace fief::http
