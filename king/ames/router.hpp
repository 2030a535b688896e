// Gets packets to other ships without an event, by keeping a copy of the kernel's routes.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "king/ames/udp_socket.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

// Vere's port for a galaxy on a fake network.
constexpr Address galaxy_address(ShipNumber galaxy) {
  return {loopback_ip, static_cast<uint16_t>(31337 + galaxy)};
}

// A lane is [0 galaxy] or [1 address]. Nothing if it is neither.
std::optional<Address> lane_address(Noun lane);

// The query that reads `path` from Ames, and the value in its answer.
Noun ames_query(Heap& heap, Noun path);
std::optional<Noun> value_of(Noun answer);

class Router {
 public:
  Router(Heap& heap, Ship& ship, UdpSocket& socket, ShipNumber our)
      : heap_(heap), ship_(ship), socket_(socket), our_(our) {}

  // Sends a packet by each of a ship's lanes, but never back to `source`. If the kernel has to be
  // asked for them, the packet waits or, if too many are waiting, is dropped.
  void send(ShipNumber receiver, std::string packet, Address source = {});
  // The kernel has told us a ship's lanes, and will tell us when they change.
  void nail(ShipNumber ship, Noun lanes) { learn(ship, lanes, Clock::time_point::max()); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Route {
    std::vector<Address> addresses;
    Clock::time_point expiry;
  };
  struct Parcel {
    std::string packet;
    Address source;
  };

  const Route& learn(ShipNumber ship, Noun lanes, Clock::time_point expiry);
  void look_up(ShipNumber ship);
  void deliver(const Parcel& parcel, Address destination);

  Heap& heap_;
  Ship& ship_;
  UdpSocket& socket_;
  ShipNumber our_;
  std::map<ShipNumber, Route> routes_;
  std::map<ShipNumber, std::vector<Parcel>> waiting_;
};

}  // namespace fief
