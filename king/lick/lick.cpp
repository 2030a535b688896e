#include "king/lick/lick.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/newt.hpp"
#include "common/shares.hpp"
#include "king/clay/enclosure.hpp"
#include "king/console.hpp"
#include "king/loop.hpp"
#include "king/socket_file.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_ports = 256;
constexpr size_t max_clients = 128;
constexpr size_t max_message_bytes = size_t{16} << 20;
constexpr size_t max_backlog_bytes = size_t{16} << 20;
// The ship runs requests in order, so this is how many messages can be ahead of a timer or a key.
constexpr size_t max_open_events = 64;

// A socket that listens. Its file lasts as long as it does.
struct Port {
  Port(Heap& heap, Noun name, fs::path path) : name(heap, name), path(std::move(path)) {}
  ~Port() { try_remove_tree(path); }

  Root name;
  fs::path path;
  std::optional<Listener> listener;
  std::set<uint64_t> clients;  // By number, so the newest is last.
};

struct Client {
  Client(Loop& loop, uv_stream_t* listener, Stream::Callbacks callbacks)
      : stream(loop, listener, std::move(callbacks)) {}

  Stream stream;
  FrameReader frames{max_message_bytes};
  Port* port = nullptr;  // None once it has been dismissed.
};

class LickDriver final : public Driver {
 public:
  explicit LickDriver(const Surroundings& around)
      : around_(around), heap_(around.heap), devices_(around.pier / ".urb" / "dev") {}

  void start(Ship& ship) override {
    ship_ = &ship;
    // Kernels before zuse 412 have no Lick, and crash on this.
    ship.plan(ovum(heap_.tuple("born", 0)), [](std::optional<Noun> /*goofs*/) {});
  }

  bool apply(const Effect& effect) override {
    if (effect.wire.is_atom() || !effect.wire.head().is("lick"_tas)) return false;
    const bool is_message = effect.tag.is("spit"_tas) && effect.data.is_cell();
    if (!is_message && !effect.tag.is("spin"_tas) && !effect.tag.is("shut"_tas)) return false;
    const Noun name = is_message ? effect.data.head() : effect.data;
    std::string file;
    try {
      file = slashed_name(knots_of(name));
      if (is_message) {
        send(name, file, effect.data.tail());
      } else if (effect.tag.is("spin"_tas)) {
        open(name, file);
      } else {
        close(file);
      }
    } catch (const Error& error) {
      around_.console.notice(fmt::format("lick: cannot use the port /{}: {}", file, error.what()));
    }
    return true;
  }

  // Clients take turns, so that a flood from one cannot starve the others.
  void resume() override {
    while (has_room() && !stalled_.empty()) {
      const uint64_t number = stalled_.front();
      stalled_.pop_front();
      pump(number);
    }
  }

  void stop() override { is_stopping_ = true; }

  [[nodiscard]] bool has_unsent_output() const override {
    return std::ranges::any_of(clients_,
                               [](auto& each) { return each.second.stream.backlog() != 0; });
  }

 private:
  void open(Noun name, const std::string& file) {
    if (ports_.contains(file)) return;
    if (ports_.size() == max_ports) throw Error("256 ports are open already; close some");
    devices_.remove(file);  // The folder of ports that have closed.
    const fs::path path = devices_.prepare(file);
    // An address holds about 100 bytes, so the socket gets its name once it is listening.
    const fs::path draft = path.parent_path() / ".fief-draft";
    remove_tree(draft);
    auto port = std::make_unique<Port>(heap_, name, draft);
    port->listener.emplace(around_.loop, bind_socket(draft),
                           [this, &port = *port](uv_stream_t* from) { accept(port, from); });
    rename_file(draft, path);
    port->path = path;
    ports_.emplace(file, std::move(port));
  }

  void close(const std::string& file) {
    const auto closed = ports_.extract(file);
    if (!closed) return;
    // They may not have been sent this event's last words yet.
    for (const uint64_t number : closed.mapped()->clients) dismiss(clients_.at(number));
  }

  void send(Noun name, const std::string& file, Noun message) {
    const auto port = ports_.find(file);
    if (port == ports_.end() || port->second->clients.empty()) {
      return soak(name, heap_.tuple("error", "not connected"));
    }
    const uint64_t newest = *port->second->clients.rbegin();
    Stream& stream = clients_.at(newest).stream;
    if (stream.backlog() < max_backlog_bytes) return append_frame(stream.outbox(), message);
    drop(newest);
    throw Error("its client left 16 MiB unread, and has been disconnected");
  }

  void accept(Port& port, uv_stream_t* listener) {
    const uint64_t number = ++client_count_;
    const auto on_data = [this, number](std::string_view bytes) {
      clients_.at(number).frames.feed(bytes);
      pump(number);
    };
    // A client that can no longer be written to may still have messages to be read.
    const auto on_end = [this, number](int status) {
      if (status != UV_EPIPE || clients_.at(number).port == nullptr) drop(number);
    };
    const auto on_drained = [this, number] {
      if (clients_.at(number).port == nullptr) drop(number);
    };
    Client& client = clients_
                         .try_emplace(number, around_.loop, listener,
                                      Stream::Callbacks{on_data, on_end, on_drained})
                         .first->second;
    if (clients_.size() > max_clients) return drop(number);
    client.port = &port;
    port.clients.insert(number);
    if (port.clients.size() == 1) soak(*port.name, heap_.tuple("connect", 0));
    pump(number);
  }

  // Input is read, and its end is seen, only once every whole frame has been taken.
  void pump(uint64_t number) {
    const auto found = clients_.find(number);
    if (found == clients_.end() || found->second.port == nullptr) return;
    Client& client = found->second;
    while (has_room()) {
      std::optional<std::string_view> frame;
      try {
        frame = client.frames.next();
      } catch (const Error&) {
        return refuse(number, -1, "newt-decode");
      }
      if (!frame) return client.stream.set_reading(true);
      std::optional<Noun> message;
      try {
        message = try_cue(heap_, *frame, max_message_cells());
      } catch (const std::bad_alloc&) {
        return refuse(number, -11, "too-many-cells");
      }
      if (!message) return refuse(number, -1, "cue-none");
      if (message->is_atom()) return refuse(number, -2, "put-bad");
      soak(*client.port->name, *message);
    }
    client.stream.set_reading(false);
    stalled_.push_back(number);
  }

  // The codes are Vere's.
  void refuse(uint64_t number, int32_t code, std::string_view reason) {
    Client& client = clients_.at(number);
    append_frame(client.stream.outbox(),
                 heap_.tuple(0, "bail", static_cast<uint32_t>(code), reason));
    leave_port(number);
    dismiss(client);
  }

  // The connection closes once its output has gone.
  static void dismiss(Client& client) {
    client.port = nullptr;
    client.stream.set_reading(false);
    client.stream.outbox();  // So that it is flushed, and reports that it is drained.
  }

  void leave_port(uint64_t number) {
    Port* port = clients_.at(number).port;
    if (port == nullptr) return;
    port->clients.erase(number);
    if (port->clients.empty()) soak(*port->name, heap_.tuple("disconnect", 0));
  }

  void drop(uint64_t number) {
    leave_port(number);
    clients_.erase(number);
    std::erase(stalled_, number);
  }

  void soak(Noun name, Noun message) {
    ++open_count_;
    ship_->plan(ovum(heap_.tuple("soak"_tas, name, message)), [this](std::optional<Noun> goofs) {
      --open_count_;
      if (goofs) around_.console.trace_all("lick", *goofs);
      resume();
    });
  }

  [[nodiscard]] bool has_room() const {
    return open_count_ < max_open_events && !ship_->is_backed_up() && !is_stopping_;
  }

  Noun ovum(Noun card) { return heap_.cell(heap_.tuple("l"_tas, "lick"_tas, 0), card); }

  const Surroundings& around_;
  Heap& heap_;
  Enclosure devices_;
  Ship* ship_ = nullptr;
  std::map<std::string, std::unique_ptr<Port>> ports_;
  std::map<uint64_t, Client> clients_;
  std::deque<uint64_t> stalled_;
  uint64_t client_count_ = 0;
  size_t open_count_ = 0;
  bool is_stopping_ = false;
};

}  // namespace

std::unique_ptr<Driver> make_lick_driver(const Surroundings& around) {
  return std::make_unique<LickDriver>(around);
}

}  // namespace fief
