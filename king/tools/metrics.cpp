#include "king/tools/metrics.hpp"

#include <fmt/core.h>

#include "common/aura.hpp"
#include "common/error.hpp"
#include "king/client.hpp"
#include "king/console.hpp"
#include "king/http/transport/server.hpp"
#include "king/tools/histogram.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;

// Kernel upgrades on a slow machine stay below this.
constexpr auto stuck_after = 2min;

double seconds(std::chrono::nanoseconds time) { return time / 1.0s; }

// Prometheus's text format.
class Exposition {
 public:
  void gauge(std::string_view name, auto value, std::string_view help) {
    family(name, "gauge", help);
    sample(name, "", value);
  }

  void counter(std::string_view name, uint64_t value, std::string_view help) {
    family(name, "counter", help);
    sample(name, "", value);
  }

  void histogram(std::string_view name, const Histogram& histogram, std::string_view help) {
    family(name, "histogram", help);
    uint64_t count = 0;
    for (size_t i = 0; i < Histogram::bounds.size(); ++i) {
      const double bound = seconds(std::chrono::microseconds(Histogram::bounds[i]));
      sample(name, fmt::format("_bucket{{le=\"{}\"}}", bound), count += histogram.counts[i]);
    }
    sample(name, "_bucket{le=\"+Inf\"}", count += histogram.counts.back());
    sample(name, "_sum", seconds(histogram.sum));
    sample(name, "_count", count);
  }

  void family(std::string_view name, std::string_view type, std::string_view help) {
    text += fmt::format("# HELP fief_{0} {2}\n# TYPE fief_{0} {1}\n", name, type, help);
  }

  void sample(std::string_view name, std::string_view suffix, auto value) {
    text += fmt::format("fief_{}{} {}\n", name, suffix, value);
  }

  std::string text;
};

struct Health {
  bool is_well;
  std::string line;
};

class MetricsDriver final : public Driver {
 public:
  MetricsDriver(const Surroundings& around, const MetricsOptions& options) : around_(around) {
    if (!options.port) return;
    const auto on_request = [this](http::Ticket ticket, const http::Request& request) {
      server_->respond(ticket, respond_to(request));
    };
    server_.emplace(around.loop, http::Server::Callbacks{on_request},
                    http::Limits{.connections = 64, .body_bytes = 0});
    const uint16_t port = server_->listen(
        http::bind_port(options.address, *options.port, "change --metrics-port or --metrics-ip"));
    around.console.notice(fmt::format("metrics: on {} port {}", options.address, port));
  }

  void start(Ship& ship) override { ship_ = &ship; }
  bool apply(const Effect& /*effect*/) override { return false; }

  void stop() override { is_stopping_ = true; }

  void observe(const RequestTimes& times) override {
    if (times.tag.is("work"_tas)) {
      ++(times.has_failed ? failed_count_ : event_count_);
      event_latency_.add(times.released - times.queued);
      event_computing_.add(times.answered - times.started);
    } else if (times.tag.is("peek"_tas)) {
      peek_latency_.add(times.released - times.queued);
    }
  }

  bool serve(Noun tag, Noun path, const Ship::OnAnswer& reply) override {
    if (!tag.is("peel"_tas) || path.is_atom() || !path.tail().is_zero()) return false;
    if (path.head().is("metrics"_tas)) {
      reply(around_.heap.cord(metrics()));
    } else if (path.head().is("health"_tas)) {
      const Health now = health();
      reply(around_.heap.tuple(Noun::loobean(now.is_well), now.line));
    } else {
      return false;
    }
    return true;
  }

 private:
  [[nodiscard]] http::Response respond_to(const http::Request& request) const {
    if (request.method != "GET" && request.method != "HEAD") {
      return {{405, {{"allow", "GET, HEAD"}}}, {}};
    }
    const std::string path = request.url.substr(0, request.url.find('?'));
    if (path == "/metrics") {
      return {{200, {{"content-type", "text/plain; version=0.0.4"}}}, http::Body(metrics())};
    }
    if (path != "/health") return http::Response::text(404, "ask for /metrics or /health");
    const Health now = health();
    return http::Response::text(now.is_well ? 200 : 503, now.line);
  }

  [[nodiscard]] Health health() const {
    if (is_stopping_) return {false, "stopping"};
    if (ship_ == nullptr || !ship_->is_live()) return {false, "starting"};
    const ShipStatus status = ship_->status();
    if (status.is_disk_full) return {false, "disk full: events are refused until there is room"};
    if (status.busy_time > stuck_after) {
      return {false, fmt::format("stuck: one request has run for {} s; SIGINT interrupts it",
                                 status.busy_time / 1s)};
    }
    return {true, fmt::format("ok: {} at event {}", status.is_hibernating ? "hibernating" : "live",
                              status.last_event)};
  }

  [[nodiscard]] std::string metrics() const {
    Exposition out;
    out.family("info", "gauge", "The ship, and the version of Fief.");
    out.sample(
        "info",
        fmt::format(R"({{ship="{}",version="{}"}})", format_ship(*around_.ship), FIEF_VERSION), 1);
    out.gauge("healthy", int{health().is_well}, "Whether the ship is live and taking events.");
    out.gauge("start_time_seconds", start_time_, "When the king started, in Unix time.");
    if (ship_ == nullptr) return std::move(out.text);

    const ShipStatus status = ship_->status();
    out.counter("events_total", event_count_, "Events that were committed.");
    out.counter("failed_events_total", failed_count_, "Events that failed, and were not logged.");
    out.histogram("event_latency_seconds", event_latency_,
                  "From queueing an event to its outcome.");
    out.histogram("event_compute_seconds", event_computing_, "The serf's time on an event.");
    out.histogram("peek_latency_seconds", peek_latency_, "From queueing a peek to its answer.");
    out.family("commit_seconds", "summary", "Writing and syncing one batch of events.");
    out.sample("commit_seconds", "_sum", seconds(status.commit_time));
    out.sample("commit_seconds", "_count", status.commit_count);
    out.gauge("queued_requests", status.queued_requests, "Requests that wait or are running.");
    out.gauge("queued_bytes", status.queued_bytes, "The size of those requests.");
    out.gauge("busy_seconds", seconds(status.busy_time), "How long the running request has run.");
    out.gauge("last_event", status.last_event, "The last event that is on disk.");
    out.gauge("snapshot_event", status.snapshot_event, "The event of the last snapshot.");
    out.gauge("log_first_event", status.first_event, "The first event that the log still has.");
    out.gauge("log_bytes", status.log_bytes, "The size of the event log.");
    out.gauge("loom_bytes", status.snapshot_bytes, "The size of the snapshot.");
    out.gauge("heap_bytes", status.serf_private_bytes, "The serf's private memory.");
    out.gauge("king_heap_bytes", around_.heap.bytes_used(), "The nouns in the king.");
    out.counter("serf_restarts_total", status.serf_restart_count, "Serfs that died.");
    out.gauge("hibernating", int{status.is_hibernating}, "Whether the serf has exited to rest.");
    out.gauge("disk_full", int{status.is_disk_full},
              "Whether events are refused for want of room.");
    return std::move(out.text);
  }

  Surroundings around_;
  Ship* ship_ = nullptr;
  bool is_stopping_ = false;
  int64_t start_time_ = std::chrono::system_clock::now().time_since_epoch() / 1s;
  uint64_t event_count_ = 0;
  uint64_t failed_count_ = 0;
  Histogram event_latency_;
  Histogram event_computing_;
  Histogram peek_latency_;
  std::optional<http::Server> server_;
};

// The value that a running ship gives for [%peel /name].
Noun peel(Heap& heap, Arguments& arguments, std::string_view name) {
  std::string pier;
  arguments.pier(pier);
  arguments.parse();
  const auto value = slot(ask_ship(heap, pier, heap.tuple("peel", name, 0)), 3);
  if (!value) throw Error(fmt::format("this ship has no {}; restart it with this king", name));
  return *value;
}

int print_metrics(Arguments& arguments) {
  Heap heap;
  fmt::print("{}", to_text(peel(heap, arguments, "metrics")).value_or(""));
  return 0;
}

int print_health(Arguments& arguments) {
  arguments.footer("The status is 0 if the ship is live and taking events, and otherwise 1.");
  Heap heap;
  Noun is_well = Noun::loobean(false);
  Noun line;
  unpack(peel(heap, arguments, "health"), is_well, line);
  fmt::print("{}\n", to_text(line).value_or("?"));
  return is_well.is_zero() ? 0 : 1;
}

const Command metrics{"metrics", "Print a running ship's metrics, for Prometheus", print_metrics};
const Command health{"health", "Say whether a running ship is well", print_health};

}  // namespace

void MetricsOptions::declare(Arguments& arguments) {
  arguments.option("--metrics-port", "N", &port, "Serve /metrics and /health over HTTP");
  arguments.option("--metrics-ip", "ADDRESS", &address, "Its address (default 127.0.0.1)");
}

std::unique_ptr<Driver> make_metrics_driver(const Surroundings& around,
                                            const MetricsOptions& options) {
  if (!options.port && options.address != MetricsOptions().address) {
    throw Error("--metrics-ip needs a port too: --metrics-port N");
  }
  return std::make_unique<MetricsDriver>(around, options);
}

}  // namespace fief
