#include "common/newt.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "common/error.hpp"
#include "common/jam.hpp"

namespace fief {
namespace {

constexpr size_t header_bytes = 5;
constexpr size_t usual_capacity = size_t{64} << 10;

void check_size(size_t size, size_t limit) {
  if (size > limit) {
    throw Error(fmt::format("a frame of {} bytes is over the limit of {}", size, limit));
  }
}

template <typename AppendPayload>
void append_framed(std::string& out, AppendPayload append_payload) {
  const size_t start = out.size();
  out.append(header_bytes, '\0');
  try {
    append_payload();
    const size_t size = out.size() - start - header_bytes;
    check_size(size, max_frame_bytes);
    std::memcpy(&out[start + 1], &size, sizeof(uint32_t));
  } catch (...) {
    out.resize(start);
    throw;
  }
}

}  // namespace

void append_frame(std::string& out, Noun noun) {
  append_framed(out, [&] { append_jam(out, noun); });
}

void append_frame(std::string& out, std::string_view jammed) {
  append_framed(out, [&] { out += jammed; });
}

std::span<char> FrameReader::room() {
  const size_t held = end_ - begin_;
  if (held == 0 || capacity_ - end_ < usual_capacity / 4) {
    const size_t wanted = std::max(usual_capacity, 2 * held);
    if (wanted != capacity_) {
      auto moved = std::make_unique_for_overwrite<char[]>(wanted);
      std::copy_n(buffer_.get() + begin_, held, moved.get());
      buffer_ = std::move(moved);
      capacity_ = wanted;
    } else {
      std::memmove(buffer_.get(), buffer_.get() + begin_, held);
    }
    begin_ = 0;
    end_ = held;
  }
  return {buffer_.get() + end_, capacity_ - end_};
}

void FrameReader::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::span<char> space = room();
    const size_t count = bytes.copy(space.data(), space.size());
    filled(count);
    bytes.remove_prefix(count);
  }
}

std::optional<std::string_view> FrameReader::next() {
  if (!has_bytes()) {
    if (capacity_ > usual_capacity) *this = FrameReader(max_);  // The peer may now stay idle.
    return std::nullopt;
  }
  const char* header = buffer_.get() + begin_;
  if (*header != 0) {
    throw Error(fmt::format("not a newt frame: it starts with byte {}, not 0",
                            static_cast<uint8_t>(*header)));
  }
  if (end_ - begin_ < header_bytes) return std::nullopt;
  uint32_t size = 0;
  std::memcpy(&size, header + 1, sizeof size);
  if (size == 0) throw Error("a newt frame is empty");
  check_size(size, max_);
  if (end_ - begin_ < header_bytes + size) return std::nullopt;
  begin_ += header_bytes + size;
  return std::string_view(header + header_bytes, size);
}

std::optional<std::string_view> FrameReader::wait_for_next(const File& input) {
  for (;;) {
    if (const std::optional<std::string_view> payload = next()) return payload;
    const size_t count = input.read_some(room());
    if (count == 0) return std::nullopt;
    filled(count);
  }
}

}  // namespace fief
