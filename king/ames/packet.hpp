// The outside of an Ames packet. The kernel alone reads the inside. Numbers are little-endian.
//
//   header    4 bytes: kind, version, the sizes of the two names, checksum, whether it is relayed
//   origin    6 bytes, if it is relayed: where the first relay heard it from
//   lives     1 byte: the sender's life in the low half, the receiver's in the high
//   sender    2, 4, 8 or 16 bytes
//   receiver  the same
//   content
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/heap.hpp"

namespace fief {

using ShipNumber = unsigned __int128;

constexpr bool is_galaxy(ShipNumber ship) { return ship < 256; }
// Nothing for a cell, or an atom of more than 128 bits.
std::optional<ShipNumber> to_ship_number(Noun ship);
Noun ship_atom(Heap& heap, ShipNumber ship);

struct Address {
  uint32_t ip = 0;
  uint16_t port = 0;

  // As in an origin, or a lane.
  [[nodiscard]] uint64_t packed() const { return uint64_t{port} << 32 | ip; }
  bool operator==(const Address&) const = default;
};

// It points into the bytes that it was read from.
struct Packet {
  enum class Kind { message, scry_request, scry_response };

  // Nothing if it is cut short, of another version of the protocol, or fails its checksum.
  static std::optional<Packet> read(std::string_view bytes);

  // The bytes to pass on, for a packet that was heard from `source`.
  [[nodiscard]] std::string relayed(Address source) const;
  // The response to this scry request that carries one fragment.
  [[nodiscard]] std::string response(std::string_view fragment) const;

  std::string_view bytes;
  uint32_t header;
  Kind kind;
  uint8_t lives;
  ShipNumber sender;
  ShipNumber receiver;
  std::string_view content;
};

struct ScryRequest {
  // Nothing if the content is malformed.
  static std::optional<ScryRequest> read(const Packet& packet);

  uint32_t fragment;      // From 1.
  std::string_view path;  // Printable text that starts with a slash.
};

}  // namespace fief
