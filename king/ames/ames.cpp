#include "king/ames/ames.hpp"

#include <fmt/core.h>

#include <deque>
#include <utility>

#include "common/aura.hpp"
#include "common/error.hpp"
#include "king/ames/router.hpp"
#include "king/ames/scry_server.hpp"
#include "king/console.hpp"

namespace fief {
namespace {

// The ship runs requests in order, so this is how many packets can be ahead of a timer or a key.
constexpr size_t max_open_events = 64;
constexpr size_t max_inbox_packets = 2048;

class AmesDriver final : public Driver {
 public:
  AmesDriver(const Surroundings& around, const AmesOptions& options)
      : around_(around),
        heap_(around.heap),
        our_(to_ship_number(*around.ship).value_or(0)),
        socket_(around.loop, [this](auto bytes, Address source) { sort(bytes, source); }) {
    bind(options.port);
  }

  void start(Ship& ship) override {
    ship_ = &ship;
    router_.emplace(heap_, ship, socket_, our_);
    scries_.emplace(around_, ship, *router_);
    ship.plan(ovum("ames"_tas, heap_.tuple("born", 0)), {});
  }

  // A ship that is flooded from the start must still get this far.
  void go_live() override { socket_.start_reading(); }

  // Effects come on the wire of the last %born, which may have been another runtime's.
  bool apply(const Effect& effect) override {
    Noun first, second;
    const bool is_pair = unpack(effect.data, first, second);
    if (effect.tag.is("send"_tas)) {
      const auto address = is_pair && second.is_atom() ? lane_address(first) : std::nullopt;
      if (address) socket_.send(*address, AtomView(second).bytes());
    } else if (effect.tag.is("nail"_tas)) {
      const auto ship = is_pair ? to_ship_number(first) : std::nullopt;
      if (ship) router_->nail(*ship, second);
    } else if (effect.tag.is("push"_tas)) {
      if (std::exchange(has_met_push_, true)) return true;
      say("a peer uses directed messaging, which Fief lacks; use Vere to talk to it");
    } else {
      // These two serve only to find galaxies on the real network.
      return effect.tag.is("turf"_tas) || effect.tag.is("saxo"_tas);
    }
    return true;
  }

  bool serve(Noun tag, Noun body, const Ship::OnAnswer& reply) override {
    Noun port, ames, end;
    if (!tag.is("peel"_tas) || !unpack(body, port, ames, end) || !port.is("port"_tas) ||
        !ames.is("ames"_tas) || !end.is_zero()) {
      return false;
    }
    reply(heap_.atom(socket_.address().port));
    return true;
  }

  void stop() override {
    socket_.stop_reading();
    inbox_.clear();
  }

 private:
  struct Heard {
    std::string bytes;
    Address source;
    Noun knot;  // Of the event's wire. Direct.
  };

  void bind(std::optional<uint16_t> port) {
    if (port) {
      const int status = socket_.bind(*port);
      if (status == 0) return;
      throw Error(fmt::format("cannot use UDP port {} for Ames: {}; give -p another", *port,
                              uv_strerror(status)));
    }
    if (is_galaxy(our_) && socket_.bind(galaxy_address(our_).port) == 0) return;
    check_uv(socket_.bind(0), "cannot open a UDP port on 127.0.0.1 for Ames");
    if (!is_galaxy(our_)) return;
    say(
        fmt::format("port {} is taken, so other ships cannot reach this {}; if they must, stop "
                    "what has that port, and restart",
                    galaxy_address(our_).port, format_ship(*around_.ship)));
  }

  void sort(std::string_view bytes, Address source) {
    const auto packet = Packet::read(bytes);
    if (!packet || packet->sender == our_) return;
    if (packet->receiver != our_) {
      return router_->send(packet->receiver, packet->relayed(source), source);
    }
    if (packet->kind == Packet::Kind::scry_request) return scries_->hear(*packet);

    const Noun knot = packet->kind == Packet::Kind::message ? "ames"_tas : "fine"_tas;
    if (open_count_ < max_open_events) return hear(bytes, source, knot);
    // The oldest is the likeliest to have been sent again.
    if (inbox_.size() == max_inbox_packets) inbox_.pop_front();
    inbox_.push_back({std::string(bytes), source, knot});
  }

  void hear(std::string_view bytes, Address source, Noun knot) {
    ++open_count_;
    const Noun card = heap_.tuple("hear"_tas, heap_.tuple(1, source.packed()), bytes);
    ship_->plan(ovum(knot, card), [this](std::optional<Noun> goofs) {
      --open_count_;
      if (goofs) report(*goofs);
      if (inbox_.empty()) return;
      hear(inbox_.front().bytes, inbox_.front().source, inbox_.front().knot);
      inbox_.pop_front();
    });
  }

  // Anyone can send a packet that fails, so few get a line.
  void report(Noun goofs) {
    if (around_.is_verbose) around_.console.trace_all("ames", goofs);
    if (++failure_count_ != next_reported_count_) return;
    next_reported_count_ *= 10;
    say(fmt::format("the ship has refused {} packets; run it with -v to see why",
                    format_ud(failure_count_)));
  }

  Noun ovum(Noun knot, Noun card) { return heap_.cell(heap_.tuple("a"_tas, knot, 0), card); }
  void say(const std::string& text) const { around_.console.notice("ames: " + text); }

  const Surroundings& around_;
  Heap& heap_;
  ShipNumber our_;
  UdpSocket socket_;
  Ship* ship_ = nullptr;
  std::optional<Router> router_;
  std::optional<ScryServer> scries_;
  std::deque<Heard> inbox_;
  size_t open_count_ = 0;
  uint64_t failure_count_ = 0;
  uint64_t next_reported_count_ = 10;
  bool has_met_push_ = false;
};

}  // namespace

void AmesOptions::declare(Arguments& arguments) {
  arguments.option("-p,--ames-port", "PORT", &port,
                   "The UDP port for Ames (default: 31337 + n for galaxy n, otherwise any)");
  arguments.flag("-L,--local", is_local, "Keep Ames on loopback, as it always is for a fake ship");
}

std::unique_ptr<Driver> make_ames_driver(const Surroundings& around, const AmesOptions& options) {
  return std::make_unique<AmesDriver>(around, options);
}

}  // namespace fief
