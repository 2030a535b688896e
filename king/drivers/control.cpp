#include "king/drivers/control.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "common/digits.hpp"
#include "common/shares.hpp"
#include "king/boot.hpp"
#include "king/console.hpp"
#include "king/drivers/control_connection.hpp"
#include "king/sizes.hpp"
#include "king/socket_file.hpp"

namespace fief {
namespace {

constexpr size_t max_connections = 512;

// A request that awaits its reply. It may outlast its connection.
struct Pending {
  uint32_t connection;
  uint32_t ticket;
};

bool is_path(Noun noun) {
  while (noun.is_cell() && noun.head().is_atom()) noun = noun.tail();
  return noun.is_zero();
}

uint32_t parse_number(Noun knot) {
  return parse_decimal<uint32_t>(to_text(knot).value_or("")).value_or(0);
}

class ControlDriver final : public Driver {
 public:
  ControlDriver(const Surroundings& around, std::vector<Driver*> others)
      : loop_(around.loop),
        heap_(around.heap),
        console_(around.console),
        pier_(around.pier),
        ship_name_(around.ship),
        others_(std::move(others)) {}

  ~ControlDriver() override { stop_listening(); }

  void start(Ship& ship) override {
    ship_ = &ship;
    // This runs ahead of every request, so none has to be held back for it.
    ship.plan(heap_.tuple(heap_.tuple("k", "khan", instance_, 0), "born", 0),
              [this](std::optional<Noun> goofs) { lacks_khan_ = goofs.has_value(); });

    listener_.emplace(loop_, bind_control_socket(pier_), [this](uv_stream_t* raw) { accept(raw); });
  }

  // A thread's result comes back on the wire that `run_thread` made.
  bool apply(const Effect& effect) override {
    Noun khan, instance, connection, ticket, end;
    if (!effect.tag.is("avow"_tas) ||
        !unpack(effect.wire, khan, instance, connection, ticket, end) || !khan.is("khan"_tas) ||
        to_text(instance) != instance_) {
      return false;
    }
    settle({parse_number(connection), parse_number(ticket)}, heap_.cell(effect.tag, effect.data));
    return true;
  }

  // Connections take turns at going first, so that a flood from one cannot starve the others.
  void resume() override {
    auto next = connections_.upper_bound(last_resumed_);
    for (size_t left = connections_.size(); left > 0 && !ship_->is_backed_up(); --left, ++next) {
      if (next == connections_.end()) next = connections_.begin();
      last_resumed_ = next->first;
      next->second.pump();
    }
  }

  void stop() override {
    stop_listening();
    for (auto& [number, connection] : connections_) connection.stop_taking();
  }

  [[nodiscard]] bool has_unsent_output() const override {
    return std::ranges::any_of(connections_, [](auto& each) { return each.second.has_backlog(); });
  }

 private:
  using Connections = std::map<uint32_t, ControlConnection>;

  void stop_listening() {
    if (listener_) unlink(control_socket_path(pier_).c_str());
    listener_.reset();
  }

  void accept(uv_stream_t* listener) {
    if (connections_.size() >= max_connections) {
      // A client that left while its thread ran looks like one that is still waiting.
      const auto oldest =
          std::ranges::find_if(connections_, [](auto& each) { return each.second.has_ended(); });
      if (oldest != connections_.end()) connections_.erase(oldest);
    }
    const uint32_t number = ++connection_count_;
    ControlConnection::Callbacks callbacks{
        [this, number](ControlConnection& from, Noun request) { take(from, number, request); },
        [this, number] { connections_.erase(number); }, [this] { limit_input(); },
        [this] { output_timer_.start({}); }};
    auto& connection =
        connections_.try_emplace(number, loop_, heap_, *ship_, listener, std::move(callbacks))
            .first->second;
    if (connections_.size() > max_connections) connection.refuse({-9, "too-many-connections"});
    connection.pump();
  }

  // The connection that holds the most, if all of them together hold more than `limit`.
  Connections::iterator greediest(size_t (ControlConnection::*held)() const, size_t limit) {
    const auto bytes = [held](const auto& each) { return (each.second.*held)(); };
    size_t total = 0;
    for (const auto& each : connections_) total += bytes(each);
    return total > limit ? std::ranges::max_element(connections_, {}, bytes) : connections_.end();
  }

  // Each request and each reply has a limit, but many together could still exhaust memory.
  void limit_input() {
    const auto found =
        greediest(&ControlConnection::input_bytes, 2 * fit_to_memory(max_control_request_bytes));
    if (found != connections_.end()) found->second.refuse({-10, "too-much-input"});
  }

  void limit_output() {
    const auto found = greediest(&ControlConnection::output_bytes, max_reply_bytes() / 2 * 3);
    if (found == connections_.end()) return;
    console_.notice(fmt::format("conn: dropped a client that had left {} of replies unread",
                                format_bytes(found->second.output_bytes())));
    connections_.erase(found);
    output_timer_.start({});
  }

  void take(ControlConnection& from, uint32_t number, Noun request) {
    Noun id, tag, body;
    if (!unpack(request, id, tag, body) || id.is_cell()) return from.refuse({-2, "jar-bad"});
    const auto defer = [&] { return Pending{number, from.defer(id)}; };

    if (tag.is("ovum"_tas)) {
      Noun vane, wire, card;
      if (!unpack(body, vane, wire, card) || vane.is_cell() || !is_path(wire)) {
        return from.refuse({-6, "ovum-bad"});
      }
      inject(defer(), heap_.cell(heap_.cell(vane, wire), card));
    } else if (tag.is("peek"_tas)) {
      ship_->peek(body, [this, pending = defer()](Noun answer) {
        settle(pending, heap_.cell("peek"_tas, answer));
      });
    } else if (tag.is("peel"_tas)) {
      peel(defer(), body);
    } else if (tag.is("fyrd"_tas)) {
      if (lacks_khan_) return from.refuse({-8, "khan-miss"});
      run_thread(defer(), request.tail());
    } else if (tag.is("urth"_tas)) {
      // Options may follow %meld. Protocol 1 has no place for them.
      const Noun way = body.is_cell() && body.head().is("meld"_tas) ? body.head() : body;
      if (!way.is("pack"_tas) && !way.is("meld"_tas)) return from.refuse({-7, "urth-bad"});
      ship_->compact(way);
      from.reply(id, Noun::loobean(true));
    } else if (tag.is("upkeep"_tas)) {
      const Pending pending = defer();
      const auto on_done = [this, pending](Noun answer) {
        settle(pending, heap_.cell("upkeep"_tas, answer));
      };
      if (!ship_->maintain(body, on_done)) from.refuse({-7, "upkeep-bad"}, pending.ticket);
    } else if (to_text(tag) == "interrupt") {
      from.reply(id, Noun::loobean(ship_->interrupt_serf()));
    } else if (tag.is("quiz"_tas) && body.is_cell()) {
      ship_->quiz(body.head(), body.tail(), [this, pending = defer()](Noun answer) {
        settle(pending, heap_.cell("quiz"_tas, answer));
      });
    } else if (const Pending pending = defer();
               !offer(tag, body, [this, pending](Noun reply) { settle(pending, reply); })) {
      from.refuse({-3, "tag-unknown"}, pending.ticket);
    }
  }

  bool offer(Noun tag, Noun body, const Ship::OnAnswer& reply) {
    return std::ranges::any_of(others_,
                               [&](Driver* driver) { return driver->serve(tag, body, reply); });
  }

  void settle(Pending pending, Noun body) {
    const auto found = connections_.find(pending.connection);
    if (found != connections_.end()) found->second.settle(pending.ticket, body);
  }

  void inject(Pending pending, Noun ovum) {
    ship_->plan(ovum, [this, pending](std::optional<Noun> goofs) {
      settle(pending, goofs ? heap_.cell("bail"_tas, *goofs) : heap_.cell("news"_tas, "done"_tas));
    });
  }

  void run_thread(Pending pending, Noun card) {
    const Noun wire = heap_.tuple("k", "khan", instance_, std::to_string(pending.connection),
                                  std::to_string(pending.ticket), 0);
    ship_->plan(heap_.cell(wire, card), [this, pending](std::optional<Noun> goofs) {
      if (goofs) settle(pending, heap_.cell("bail"_tas, *goofs));
    });
  }

  void peel(Pending pending, Noun path) {
    const Noun name = path.is_cell() && path.tail().is_zero() ? path.head() : Noun();
    if (name.is("mass"_tas) || name.is("quic"_tas)) {
      const Noun topic = name.is("mass"_tas) ? "quac"_tas : name;
      return ship_->quiz(topic, {}, [this, pending, topic](Noun report) {
        settle(pending, heap_.tuple("peel", topic, report));
      });
    }
    const auto reply = [this, pending](Noun value) { settle(pending, heap_.tuple(0, value)); };
    if (const auto value = runtime_fact(name)) return reply(*value);
    if (!offer("peel"_tas, path, reply)) settle(pending, Noun());
  }

  std::optional<Noun> runtime_fact(Noun name) {
    if (name.is("live"_tas)) return Noun::loobean(ship_->is_live());
    if (name.is("khan"_tas)) return Noun::loobean(ship_->is_live() && !lacks_khan_);
    if (name.is("v"_tas)) return heap_.cord(FIEF_VERSION);
    if (name.is("who"_tas)) return *ship_name_;
    if (name.is("info"_tas)) {
      const auto leaf = [&](const char* label, auto value) { return heap_.tuple(label, 0, value); };
      const ShipStatus status = ship_->status();
      const Noun lord =
          heap_.tuple("lord", 1, leaf("live", Noun::loobean(ship_->is_live())),
                      leaf("event", status.last_event), leaf("queue", status.queued_requests),
                      leaf("busy-ms", status.busy_time / std::chrono::milliseconds(1)),
                      leaf("hibernating", Noun::loobean(status.is_hibernating)),
                      leaf("disk-full", Noun::loobean(status.is_disk_full)), 0);
      const Noun conn = heap_.tuple("conn", 1, leaf("connections", connections_.size()), 0);
      return heap_.tuple("pier", 1, lord, conn, 0);
    }
    if (!name.is("help"_tas)) return std::nullopt;
    Noun paths = heap_.tuple(heap_.tuple("port", "ames", "htls", "http", 0), 0);
    for (const char* known : {"who", "v", "quic", "mass", "live", "khan", "info", "help"}) {
      paths = heap_.cell(heap_.tuple(known, 0), paths);
    }
    return paths;
  }

  Loop& loop_;
  Heap& heap_;
  Console& console_;
  std::filesystem::path pier_;
  const Root& ship_name_;
  std::vector<Driver*> others_;
  std::string instance_ = instance_knot();
  Ship* ship_ = nullptr;
  bool lacks_khan_ = false;
  std::optional<Listener> listener_;
  Connections connections_;
  // A reply may come while a connection is in use, so none is destroyed there and then.
  Timer output_timer_{loop_, [this] { limit_output(); }};
  uint32_t connection_count_ = 0;
  uint32_t last_resumed_ = 0;
};

}  // namespace

std::unique_ptr<Driver> make_control_driver(const Surroundings& around,
                                            std::vector<Driver*> others) {
  return std::make_unique<ControlDriver>(around, std::move(others));
}

}  // namespace fief
