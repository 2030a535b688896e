#include "king/ames/packet.hpp"

#include <algorithm>
#include <cstring>

#include "common/mug.hpp"

namespace fief {
namespace {

// The header's fields. Its flags are Hoon's, so each is named for what a 1 means.
constexpr uint32_t response_bit = 1U << 2;
constexpr uint32_t scry_bit = 1U << 3;
constexpr uint32_t version_bits = 7U << 4;
constexpr unsigned sender_size_shift = 7;
constexpr unsigned receiver_size_shift = 9;
constexpr unsigned checksum_shift = 11;
constexpr unsigned checksum_width = 20;
constexpr uint32_t direct_bit = 1U << 31;

constexpr size_t header_bytes = 4;
constexpr size_t origin_bytes = 6;
constexpr size_t max_path_bytes = 384;

uint32_t size_code(uint32_t header, unsigned shift) { return header >> shift & 3; }
size_t name_bytes(uint32_t header, unsigned shift) { return size_t{2} << size_code(header, shift); }

uint32_t checksum(std::string_view body) {
  return low_bits(murmur::mug_bytes(murmur::for_atoms, body), checksum_width);
}

// Requires that many bytes.
template <typename Number>
Number take(std::string_view& bytes, size_t count = sizeof(Number)) {
  Number number = 0;
  std::memcpy(&number, bytes.data(), count);
  bytes.remove_prefix(count);
  return number;
}

template <typename Number>
void append(std::string& bytes, Number number, size_t count = sizeof(Number)) {
  bytes.append(reinterpret_cast<const char*>(&number), count);
}

}  // namespace

std::optional<ShipNumber> to_ship_number(Noun ship) {
  if (ship.is_cell()) return std::nullopt;
  const AtomView atom(ship);
  std::string_view bytes = atom.bytes();
  if (bytes.size() > sizeof(ShipNumber)) return std::nullopt;
  return take<ShipNumber>(bytes, bytes.size());
}

Noun ship_atom(Heap& heap, ShipNumber ship) {
  return heap.cord({reinterpret_cast<const char*>(&ship), sizeof ship});
}

std::optional<Packet> Packet::read(std::string_view bytes) {
  if (bytes.size() < header_bytes) return std::nullopt;
  std::string_view rest = bytes;
  const auto header = take<uint32_t>(rest);
  const size_t origin_size = (header & direct_bit) != 0 ? 0 : origin_bytes;
  const size_t sender_size = name_bytes(header, sender_size_shift);
  const size_t receiver_size = name_bytes(header, receiver_size_shift);
  if ((header & version_bits) != 0 ||
      rest.size() <= origin_size + 1 + sender_size + receiver_size) {
    return std::nullopt;
  }
  rest.remove_prefix(origin_size);
  if (checksum(rest) != low_bits(header >> checksum_shift, checksum_width)) return std::nullopt;

  const Kind scry_kind = (header & response_bit) != 0 ? Kind::scry_response : Kind::scry_request;
  return Packet{bytes,
                header,
                (header & scry_bit) != 0 ? scry_kind : Kind::message,
                take<uint8_t>(rest),
                take<ShipNumber>(rest, sender_size),
                take<ShipNumber>(rest, receiver_size),
                rest};
}

// Everyone knows where a galaxy is, so its packets get no origin.
std::string Packet::relayed(Address source) const {
  if ((header & direct_bit) == 0 || is_galaxy(sender)) return std::string(bytes);
  std::string out;
  append(out, header & ~direct_bit);
  append(out, source.packed(), origin_bytes);
  return out.append(bytes.substr(header_bytes));
}

std::string Packet::response(std::string_view fragment) const {
  std::string body;
  append(body, std::rotl(lives, 4));
  append(body, receiver, name_bytes(header, receiver_size_shift));
  append(body, sender, name_bytes(header, sender_size_shift));
  body.append(content.substr(1)).append(fragment);

  std::string out;
  append(out, response_bit | scry_bit | direct_bit | checksum(body) << checksum_shift |
                  size_code(header, receiver_size_shift) << sender_size_shift |
                  size_code(header, sender_size_shift) << receiver_size_shift);
  return out.append(body);
}

// A zero byte, the fragment's number in 4 bytes, the path's length in 2, and the path.
std::optional<ScryRequest> ScryRequest::read(const Packet& packet) {
  std::string_view rest = packet.content;
  if (rest.size() < 7 || take<uint8_t>(rest) != 0) return std::nullopt;
  const auto fragment = take<uint32_t>(rest);
  const auto length = take<uint16_t>(rest);
  const auto is_control = [](uint8_t byte) { return byte < ' ' || byte == 0x7f; };
  if (fragment == 0 || length != rest.size() || length > max_path_bytes || !rest.starts_with('/') ||
      std::ranges::any_of(rest, is_control)) {
    return std::nullopt;
  }
  return ScryRequest{fragment, rest};
}

}  // namespace fief
