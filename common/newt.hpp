// Newt framing: a zero byte, a 32-bit little-endian length, and that many bytes of one jam.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/file.hpp"
#include "common/noun.hpp"

namespace fief {

inline constexpr size_t max_frame_bytes = UINT32_MAX;

// Each adds one frame to the end of `out`.
void append_frame(std::string& out, Noun noun);
void append_frame(std::string& out, std::string_view jammed);

// Cuts a stream into frames. Its memory follows the bytes received, not the length announced.
class FrameReader {
 public:
  explicit FrameReader(size_t max_payload_bytes = max_frame_bytes) : max_(max_payload_bytes) {}

  // Room to read into; `filled` then says how much was used.
  std::span<char> room();
  void filled(size_t count) { end_ += count; }
  // The same, with a copy.
  void feed(std::string_view bytes);

  // The next payload, if all of it is here. Throws Error at a bad header or one past the limit.
  // A payload lasts until the reader is next asked for one, or for room.
  std::optional<std::string_view> next();
  // The same, but reads `input` until there is one. Nothing at the end of the input.
  std::optional<std::string_view> wait_for_next(const File& input);

  // Whether bytes are waiting that `next` has not given.
  [[nodiscard]] bool has_bytes() const { return begin_ != end_; }

 private:
  size_t max_;
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace fief
