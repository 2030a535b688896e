#include "king/http/server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "common/aura.hpp"
#include "common/digits.hpp"
#include "common/error.hpp"
#include "king/boot.hpp"
#include "king/console.hpp"
#include "king/http/logins.hpp"
#include "king/http/nouns.hpp"
#include "king/http/pages.hpp"
#include "king/http/ports.hpp"
#include "king/http/turnstile.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;
using namespace http;

// Enough for the serf to compute ahead while the log syncs.
constexpr size_t max_queued_events = 32;
constexpr auto max_read_time = 5s;

constexpr std::array<std::string_view, 9> methods{"GET",     "PUT",   "POST",    "HEAD", "DELETE",
                                                  "OPTIONS", "PATCH", "CONNECT", "TRACE"};

// The lens port trusts its caller, and any web page can have a browser call it.
bool is_from_browser(const Request& request) {
  std::string host = lower_case(find_header(request.headers, "host").value_or("localhost"));
  host.resize(std::min(host.find(':'), host.size()));
  return find_header(request.headers, "origin") || find_header(request.headers, "sec-fetch-site") ||
         (host != "localhost" && host != "127.0.0.1");
}

class EyreDriver final : public Driver {
 public:
  EyreDriver(const Surroundings& around, const HttpOptions& options)
      : heap_(around.heap),
        console_(around.console),
        ship_name_(format_ship(*around.ship)),
        server_(around.loop,
                {[this](Ticket ticket, const Request& request) { route(ticket, request); },
                 [this](Ticket ticket) { cancel(ticket); }}),
        ports_(around, options, server_),
        logins_(ship_name_),
        slogs_(around.loop, server_) {}

  void start(Ship& ship) override {
    ship_ = &ship;
    announce(heap_.tuple("born", 0));
  }

  bool apply(const Effect& effect) override {
    if (!is_wire_of(effect.wire, "http-server")) return false;
    if (effect.tag.is("grow"_tas)) {
      attempt(0, [&] { cache_.announce(to_cords(effect.data)); });
    } else if (effect.tag.is("sessions"_tas)) {
      logins_.replace(effect.data);
      slogs_.close_all_but(logins_);
    } else if (effect.tag.is("response"_tas)) {
      const Ticket ticket = ticket_of(effect.wire);
      if (asked_.contains(ticket)) attempt(ticket, [&] { relay(ticket, effect.data); });
    } else if (to_text(effect.tag) != "set-config") {
      return false;
    } else if (!is_stopping_) {
      ports_.configure(effect.data);
      const Noun secure = ports_.secure != 0 ? heap_.tuple(0, ports_.secure) : Noun();
      announce(heap_.tuple("live", ports_.plain, secure));
    }
    return true;
  }

  bool serve(Noun tag, Noun path, const Ship::OnAnswer& reply) override {
    Noun port, name, end;
    if (!tag.is("peel"_tas) || !unpack(path, port, name, end) || !port.is("port"_tas) ||
        !end.is_zero() || !(name.is("http"_tas) || name.is("htls"_tas))) {
      return false;
    }
    reply(heap_.atom(name.is("http"_tas) ? ports_.plain : ports_.secure));
    return true;
  }

  void hear_slog(uint32_t /*priority*/, Noun tank) override { slogs_.print(tank); }

  void resume() override {
    for (Turnstile* turnstile : {&events_, &fills_, &reads_}) turnstile->admit();
  }

  void stop() override {
    is_stopping_ = true;
    ports_.close();
    slogs_.close_all();
    resume();
  }

  [[nodiscard]] bool has_unsent_output() const override { return server_.has_unsent_output(); }

 private:
  void announce(Noun card) {
    ship_->plan(heap_.cell(heap_.tuple("e", "http-server", instance_, 0), card), {});
  }

  Noun wire_for(Ticket ticket) {
    return heap_.tuple("e", "http-server", instance_, std::to_string(ticket), 0);
  }

  // 0, which no request has, if the wire is not one that this run made.
  [[nodiscard]] Ticket ticket_of(Noun wire) const {
    if (!is_wire_of(wire.tail(), instance_)) return 0;
    return parse_decimal(to_text(slot(wire, 14).value_or(Noun())).value_or("")).value_or(0);
  }

  void refuse(Ticket ticket, unsigned status, std::string_view reason) {
    server_.respond(ticket, Response::text(status, reason));
  }

  // Whatever the kernel gets wrong, only that request fails.
  void attempt(Ticket ticket, const Callback& work) {
    try {
      work();
    } catch (const Error& error) {
      console_.notice(fmt::format("http: {}; fix the agent that gave it", error.what()));
      cut_short(ticket);
      cancel(ticket);
    }
  }

  void cut_short(Ticket ticket) {
    refuse(ticket, 500, "The ship could not answer.");
    server_.abort(ticket);
  }

  // Runs `job` when the request's turn comes, if its client is still there.
  template <typename Job>
  void in_turn(Turnstile& turnstile, Ticket ticket, Job job) {
    turnstile.enter(ticket, [this, ticket, job] {
      if (is_stopping_) refuse(ticket, 503, "The ship is stopping.");
      const Request* request = server_.request(ticket);
      return request != nullptr && job(*request);
    });
  }

  void route(Ticket ticket, const Request& request) {
    const std::string_view path = std::string_view(request.url).substr(0, request.url.find('?'));
    if (server_.origin(ticket).port == ports_.lens && is_from_browser(request)) {
      return refuse(ticket, 403, "This port is not for browsers. Use the web interface's.");
    }
    if (path == "/~_~/healthz")
      return server_.respond(ticket, {{ship_->is_idle() ? 204U : 429U, {}}, {}});
    if (path == "/~_~/slog") return open_slogs(ticket, request);
    if (path.starts_with("/~_~/")) return refuse(ticket, 404, "The runtime has no such page.");
    if (std::ranges::find(methods, request.method) == methods.end()) {
      return refuse(ticket, 400, "Eyre does not know that method.");
    }
    if (const auto* entry = request.method == "GET" ? cache_.find(request.url) : nullptr) {
      return entry->page ? show(ticket, request, *entry->page) : fill(ticket);
    }
    if (path.starts_with("/_~_/")) return read_namespace(ticket);
    ask_eyre(ticket);
  }

  void ask_eyre(Ticket ticket) {
    in_turn(events_, ticket, [this, ticket](const Request& request) {
      const Origin& origin = server_.origin(ticket);
      std::string bytes(origin.peer.bytes.data(), origin.peer.size);
      std::ranges::reverse(bytes);
      const Noun card = heap_.tuple(
          origin.port == ports_.lens ? "request-local" : "request", Noun::loobean(origin.is_secure),
          heap_.tuple(bytes.size() == 4 ? "ipv4" : "ipv6", bytes), request_noun(heap_, request));
      asked_.insert(ticket);
      ship_->plan(heap_.cell(wire_for(ticket), card), [this, ticket](std::optional<Noun> goofs) {
        if (goofs) {
          if (is_for_lack_of_room(*goofs)) {
            refuse(ticket, 503, "The ship's disk is full.");
          } else {
            console_.trace_all("http", *goofs);
          }
          asked_.erase(ticket);
          cut_short(ticket);
        }
        events_.leave();
      });
      return true;
    });
  }

  void cancel(Ticket ticket) {
    for (Turnstile* turnstile : {&events_, &fills_, &reads_}) turnstile->withdraw(ticket);
    slogs_.forget(ticket);
    if (asked_.erase(ticket) == 0) return;
    events_.enter(ticket, [this, ticket] {
      if (is_stopping_) return false;  // The next %born cancels it.
      ship_->plan(heap_.tuple(wire_for(ticket), "cancel-request", 0),
                  [this](std::optional<Noun> /*goofs*/) { events_.leave(); });
      return true;
    });
  }

  void relay(Ticket ticket, Noun event) {
    const bool has_begun = server_.request(ticket) == nullptr;
    Noun tag, head, data, is_complete;
    if (unpack(event, tag, head, data, is_complete) && tag.is("start"_tas)) {
      if (has_begun) return;
      const Response response(to_head(head), Body(to_body(data)));
      if (!is_complete.is_zero()) return server_.begin(ticket, response);
      server_.respond(ticket, response);
    } else if (unpack(event, tag, data, is_complete) && tag.is("continue"_tas)) {
      if (!has_begun) return;
      server_.send(ticket, Body(to_body(data)));
      if (!is_complete.is_zero()) return;
      server_.finish(ticket);
    } else if (unpack(event, tag, data) && tag.is("cancel"_tas)) {
      cut_short(ticket);
    } else {
      throw Error("the kernel gave a malformed response");
    }
    asked_.erase(ticket);
  }

  void show(Ticket ticket, const Request& request, const Page& page) {
    if (page.needs_login && !logins_.include(cookies_of(request))) return refuse_stranger(ticket);
    if (const auto part = page.part_for(request)) return server_.respond(ticket, *part);
    server_.respond(ticket, page.response);
  }

  void refuse_stranger(Ticket ticket) { refuse(ticket, 403, "Log in at /~/login first."); }

  // One at a time, so that a crowd that wants the same page has it read once.
  void fill(Ticket ticket) {
    in_turn(fills_, ticket, [this, ticket](const Request& request) {
      const PageCache::Entry* entry = cache_.find(request.url);
      if (entry == nullptr || entry->page) {
        route(ticket, request);
        return false;
      }
      const Noun query = heap_.tuple(1, "once", "ex", 0, path_noun(heap_, entry->path));
      ship_->peek(query, [this, ticket, path = entry->path](Noun answer) {
        std::optional<Page> page;
        attempt(ticket, [&] { page = Page::from_answer(answer); });
        cache_.fill(path, page);
        if (const Request* waiting = server_.request(ticket)) {
          page ? show(ticket, *waiting, *page) : route(ticket, *waiting);
        }
        fills_.leave();
      });
      return true;
    });
  }

  void read_namespace(Ticket ticket) {
    in_turn(reads_, ticket, [this, ticket](const Request& request) {
      const auto query = namespace_query(heap_, request, ship_name_);
      if (!query) {
        refuse(ticket, 400, "Ask for /_~_/SHIP/DESK/CASE/VIEW/PATH.");
        return false;
      }
      const bool is_owner = logins_.include(cookies_of(request));
      const auto on_answer = [this, ticket, is_owner](Noun answer) {
        attempt(ticket, [&] {
          const auto page = Page::from_answer(answer);
          if (!page) return refuse(ticket, 404, "There is nothing there that you may read.");
          if (page->needs_login && !is_owner) return refuse_stranger(ticket);
          server_.respond(ticket, page->response);
        });
        reads_.leave();
      };
      ship_->peek_as(is_owner ? heap_.tuple(0, 0) : Noun(), max_read_time, *query, on_answer);
      return true;
    });
  }

  void open_slogs(Ticket ticket, const Request& request) {
    if (logins_.are_known() || cookies_of(request).empty()) {
      return logins_.include(cookies_of(request)) ? slogs_.open(ticket) : refuse_stranger(ticket);
    }
    in_turn(reads_, ticket, [this, ticket](const Request& waiting) {
      const Noun query = heap_.tuple(1, "once", "ex", 0, "authenticated", "cookie",
                                     text_knot(cookies_of(waiting)), 0);
      ship_->peek_as(heap_.tuple(0, 0), max_read_time, query, [this, ticket](Noun answer) {
        const auto flag = slot(answer, 31);  // In [~ %omen path %noun flag].
        flag && flag->is_zero() ? slogs_.open(ticket) : refuse_stranger(ticket);
        reads_.leave();
      });
      return true;
    });
  }

  Heap& heap_;
  Console& console_;
  std::string ship_name_;
  std::string instance_ = instance_knot();
  Ship* ship_ = nullptr;
  bool is_stopping_ = false;
  Server server_;
  Ports ports_;
  Logins logins_;
  SlogStreams slogs_;
  PageCache cache_;
  std::unordered_set<Ticket> asked_;  // Eyre has been given these, and has not finished them.

  std::function<bool()> has_room_ = [this] { return is_stopping_ || !ship_->is_backed_up(); };
  Turnstile events_{max_queued_events, has_room_};
  Turnstile fills_{1, has_room_};
  Turnstile reads_{1, has_room_};  // Strangers choose these, and one may take seconds.
};

}  // namespace

void HttpOptions::declare(Arguments& arguments) {
  arguments.option("--http-port", "PORT", &port, "Serve HTTP here (default: 80, or from 8080 on)");
  arguments.option("--https-port", "PORT", &secure_port,
                   "Serve HTTPS here, given a certificate (default: 443, or from 8443 on)");
  arguments.option("-b,--http-ip", "ADDRESS", &address,
                   "Serve HTTP on this address (default: 127.0.0.1, to this user alone)");
  arguments.flag("--lens", has_lens,
                 "Open Vere's loopback port, which gives the dojo with no login");
}

std::unique_ptr<Driver> make_http_server_driver(const Surroundings& around,
                                                const HttpOptions& options) {
  return std::make_unique<EyreDriver>(around, options);
}

}  // namespace fief
