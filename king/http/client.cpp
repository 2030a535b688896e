#include "king/http/client.hpp"

#include <fmt/core.h>

#include "common/error.hpp"
#include "common/shares.hpp"
#include "king/boot.hpp"
#include "king/console.hpp"
#include "king/http/fetch.hpp"
#include "king/http/nouns.hpp"

namespace fief {
namespace {

using namespace http;

constexpr long max_connections = 128;
constexpr size_t max_fetches = 1024;
constexpr size_t max_held_bytes = size_t{512} << 20;

class IrisDriver final : public Driver {
 public:
  explicit IrisDriver(const Surroundings& around)
      : loop_(around.loop), heap_(around.heap), console_(around.console) {}

  void start(Ship& ship) override {
    ship_ = &ship;
    plan(heap_.tuple("born", 0), {});
  }

  bool apply(const Effect& effect) override {
    if (!is_wire_of(effect.wire, "http-client")) return false;
    const auto id = to_u64(effect.data.is_cell() ? effect.data.head() : effect.data);
    const bool is_request = effect.tag.is("request"_tas) && effect.data.is_cell();
    if (!id || (!is_request && to_text(effect.tag) != "cancel-request")) return false;
    fetches_.erase(*id);
    if (is_request && !is_stopping_) send(*id, effect.data.tail());
    return true;
  }

  // The next %born has Iris cancel them.
  void stop() override {
    is_stopping_ = true;
    fetches_.clear();
  }

 private:
  void plan(Noun card, Ship::OnOutcome on_outcome) {
    ship_->plan(heap_.cell(heap_.tuple("i", "http-client", instance_, 0), card),
                std::move(on_outcome));
  }

  // A query often holds a secret.
  void report(std::string_view url, std::string_view failure) {
    console_.notice(
        fmt::format("http: cannot fetch {:.200}: {}", url.substr(0, url.find('?')), failure));
  }

  void send(uint64_t id, Noun noun) {
    std::string url;
    try {
      Request request = to_request(noun);
      url = request.url;
      if (!commons_) commons_.emplace(loop_, max_connections);
      if (fetches_.size() >= max_fetches || commons_->held_bytes > fit_to_memory(max_held_bytes)) {
        throw Error("too many requests are open; have the agent wait for some to end");
      }
      fetches_[id] = std::make_shared<Fetch>(loop_, *commons_, std::move(request),
                                             [this, id] { pass_on(id); });
    } catch (const Error& error) {
      report(url, error.what());
      plan(heap_.tuple("receive", id, failure_event(heap_)), {});
    }
  }

  void pass_on(uint64_t id) {
    const std::shared_ptr<Fetch> fetch = fetches_.at(id);
    const auto event = fetch->take_event(heap_);
    if (!event) return;
    const Noun card = heap_.tuple("receive", id, *event);
    if (fetch->ending()) {
      if (!fetch->ending()->empty()) report(fetch->url(), *fetch->ending());
      fetches_.erase(id);  // Iris uses the id again to follow a redirect.
      return plan(card, {});
    }
    plan(card, [this, id, weak = std::weak_ptr(fetch)](std::optional<Noun> goofs) {
      if (goofs) console_.trace_all("http-client", *goofs);
      if (weak.expired()) return;
      if (!goofs) return weak.lock()->acknowledge();
      fetches_.erase(id);  // Iris lacks a part, so it must not be given the rest.
      plan(heap_.tuple("receive", id, "cancel", 0), {});
    });
  }

  Loop& loop_;
  Heap& heap_;
  Console& console_;
  std::string instance_ = instance_knot();
  Ship* ship_ = nullptr;
  bool is_stopping_ = false;
  std::optional<Fetch::Commons> commons_;
  std::map<uint64_t, std::shared_ptr<Fetch>> fetches_;
};

}  // namespace

std::unique_ptr<Driver> make_http_client_driver(const Surroundings& around) {
  return std::make_unique<IrisDriver>(around);
}

}  // namespace fief
