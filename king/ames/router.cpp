#include "king/ames/router.hpp"

#include <utility>

#include "common/aura.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_routes = 65'536;
constexpr size_t max_lanes = 8;
constexpr size_t max_look_ups = 16;
constexpr size_t max_parcels_each = 64;
// Kernels before zuse 411 do not say when a route changes.
constexpr auto route_lifetime = 2s;

}  // namespace

std::optional<Address> lane_address(Noun lane) {
  if (lane.is_atom() || !lane.tail().is_direct()) return std::nullopt;
  const uint64_t value = lane.tail().value();
  if (lane.head().is_zero() && is_galaxy(value)) return galaxy_address(value);
  const Address address{static_cast<uint32_t>(value), static_cast<uint16_t>(value >> 32)};
  if (to_u64(lane.head()) != 1 || address.packed() != value || address.port == 0) {
    return std::nullopt;
  }
  return Address{address.ip == 0 ? loopback_ip : address.ip, address.port};
}

Noun ames_query(Heap& heap, Noun path) { return heap.tuple(1, "once", "ax", 0, path); }

// An answer is ~ or [~ %omen path mark value].
std::optional<Noun> value_of(Noun answer) { return slot(answer, 31); }

void Router::send(ShipNumber receiver, std::string packet, Address source) {
  Parcel parcel{std::move(packet), source};
  if (is_galaxy(receiver)) return deliver(parcel, galaxy_address(receiver));
  const auto route = routes_.find(receiver);
  if (route != routes_.end() && Clock::now() < route->second.expiry) {
    for (const Address address : route->second.addresses) deliver(parcel, address);
    return;
  }
  if (!waiting_.contains(receiver)) {
    if (waiting_.size() == max_look_ups) return;
    look_up(receiver);
  }
  std::vector<Parcel>& parcels = waiting_[receiver];
  if (parcels.size() < max_parcels_each) parcels.push_back(std::move(parcel));
}

void Router::look_up(ShipNumber ship) {
  const Noun path = heap_.tuple("peers", format_ship(ship_atom(heap_, ship)), "forward-lane", 0);
  ship_.peek(ames_query(heap_, path), [this, ship](Noun answer) {
    const Noun lanes = value_of(answer).value_or(Noun());
    const Route& route = learn(ship, lanes, Clock::now() + route_lifetime);
    const auto waited = waiting_.extract(ship);
    for (const Parcel& parcel : waited.mapped()) {
      for (const Address address : route.addresses) deliver(parcel, address);
    }
  });
}

const Router::Route& Router::learn(ShipNumber ship, Noun lanes, Clock::time_point expiry) {
  if (routes_.size() == max_routes) routes_.clear();  // The kernel can be asked again.
  Route& route = routes_[ship] = {{}, expiry};
  for (; lanes.is_cell() && route.addresses.size() < max_lanes; lanes = lanes.tail()) {
    if (const auto address = lane_address(lanes.head())) route.addresses.push_back(*address);
  }
  return route;
}

// A stale lane may lead here, or back to the last relay, and packets have no limit on their hops.
void Router::deliver(const Parcel& parcel, Address destination) {
  const bool is_ours =
      destination == socket_.address() || (is_galaxy(our_) && destination == galaxy_address(our_));
  if (!is_ours && destination != parcel.source) socket_.send(destination, parcel.packet);
}

}  // namespace fief
