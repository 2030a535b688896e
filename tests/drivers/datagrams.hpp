// UDP on loopback, for tests that stand in for a ship or for the network between ships.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/file.hpp"

namespace fief::test {

// Moves this process, and the children that it then starts, to a new network that has only
// loopback. There the galaxies' ports are free, and Vere cannot look for the outside world. If the
// system will not allow that, reports the running test as skipped.
bool enter_private_network();

std::string little(uint64_t number, size_t size);

inline constexpr uint32_t direct = 1U << 31;

// An Ames packet between ships whose names take two bytes.
std::string packet(uint16_t sender, uint16_t receiver, const std::string& content,
                   uint32_t flags = direct, uint8_t lives = 0x21);

class UdpPeer {
 public:
  // Port 0 is any.
  explicit UdpPeer(uint16_t port = 0);

  [[nodiscard]] uint16_t port() const { return port_; }
  [[nodiscard]] int descriptor() const { return socket_.descriptor(); }
  void send(uint16_t port, std::string_view bytes) const;
  // Nothing if no datagram comes in that time.
  [[nodiscard]] std::optional<std::string> receive(
      std::chrono::milliseconds patience = std::chrono::minutes(2)) const;

 private:
  File socket_;
  uint16_t port_;
};

}  // namespace fief::test
