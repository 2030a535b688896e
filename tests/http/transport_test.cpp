// The server without a ship, and with limits small enough to reach.
#include <fmt/core.h>

#include <atomic>
#include <random>
#include <thread>

#include "king/http/transport/server.hpp"
#include "king/http/transport/syntax.hpp"
#include "tests/http/peer.hpp"

namespace fief::test {
namespace {

using namespace std::chrono_literals;
using namespace http;

constexpr size_t large_bytes = size_t{24} << 20;  // More than the system's buffers hold.

// /never has no response, /stream an endless one, and /large a large one. Others echo.
struct Served {
  explicit Served(Limits limits = {})
      : server(loop,
               {[this](Ticket ticket, const Request& request) { serve(ticket, request); },
                [this](Ticket /*ticket*/) { ++cancel_count; }},
               limits),
        port(server.listen(bind_port("127.0.0.1", 0, ""))),
        thread([this] { loop.run([] {}); }) {
    std::signal(SIGPIPE, SIG_IGN);
  }

  ~Served() {
    stopper.wake();
    thread.join();
  }

  void serve(Ticket ticket, const Request& request) {
    if (request.url == "/large") {
      server.respond(ticket, {{}, Body(std::string(large_bytes, 'x'))});
    } else if (request.url == "/stream") {
      server.begin(ticket, {{}, {}});
      const Body part(std::string(size_t{1} << 20, 'x'));
      for (int count = 0; count < 100; ++count) server.send(ticket, part);
    } else if (request.url != "/never") {
      server.respond(ticket, {{}, Body(request.url + request.body)});
    }
    ++request_count;
  }

  [[nodiscard]] std::string answer_to(std::string_view bytes) const {
    Peer peer(port);
    peer.send(bytes);
    peer.stop_sending();
    return peer.rest();
  }

  std::atomic<int> request_count = 0;
  std::atomic<int> cancel_count = 0;
  Loop loop;
  Waker stopper{loop, [this] { loop.stop(); }};
  Server server;
  uint16_t port;
  std::thread thread;
};

TEST_CASE("pipelined requests are answered in order, however their bytes are cut") {
  const Served served;
  const std::string requests =
      "POST /a HTTP/1.1\r\nContent-Length: 3\r\n\r\none"
      "PUT /b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\ntw\r\n1\r\no\r\n0\r\nA: "
      "b\r\n\r\n"
      "GET /c?d=%20 HTTP/1.1\r\nConnection: close\r\n\r\n";
  std::mt19937 random(1);
  for (size_t most = 1; most < 400; most *= 2) {
    Peer peer(served.port);
    for (std::string_view rest = requests; !rest.empty(); std::this_thread::yield()) {
      const std::string_view part = rest.substr(0, 1 + random() % most);
      peer.send(part);
      rest.remove_prefix(part.size());
    }
    CHECK(body_of(peer.message()) == "/aone");
    CHECK(body_of(peer.message()) == "/btwo");
    CHECK(peer.rest() ==
          "HTTP/1.1 200 OK\r\ncontent-length: 8\r\nconnection: close\r\n\r\n/c?d=%20");
  }
  std::string many;
  for (int count = 0; count < 3000; ++count) many += get_request("/z");
  CHECK(served.answer_to(many).size() == 3000 * served.answer_to(get_request("/z")).size());
}

// What a reader makes of `bytes`, when they come so many at a time. Empty if not a whole request.
std::string reading_of(std::string_view bytes, size_t step) {
  const auto reader = RequestReader::make(1000);
  std::string input;
  for (size_t at = 0; at < bytes.size() && !reader->is_complete && !reader->refusal; at += step) {
    input += bytes.substr(at, step);
    input.erase(0, reader->read(input));
  }
  if (!reader->is_complete || reader->refusal) return "";
  return fmt::format("{} {} {}", reader->request.url, reader->request.headers.size(),
                     reader->request.body);
}

TEST_CASE("a damaged request is read the same way, however it is cut") {
  const std::string whole =
      "PUT /b HTTP/1.1\r\nA: b\r\n c\r\nTransfer-Encoding: chunked\r\n\r\n"
      "2;x=\"y\"\r\ntw\r\n1\r\no\r\n0\r\nA: b\r\n\r\n";
  REQUIRE(reading_of(whole, 1) == "/b 2 two");
  constexpr std::string_view alphabet = "\r\n\r\n :;=\"0f\t\xff";
  std::mt19937 random(2);
  for (int round = 0; round < 20'000; ++round) {
    std::string bytes = whole;
    for (auto edits = 1 + random() % 3; edits > 0; --edits) {
      bytes.replace(random() % bytes.size(), random() % 3,
                    alphabet.substr(random() % alphabet.size(), random() % 3));
    }
    REQUIRE_MESSAGE(reading_of(bytes, bytes.size()) == reading_of(bytes, 1 + random() % 9), bytes);
  }
}

TEST_CASE("HEAD, HTTP/1.0 and Expect get what they call for") {
  const Served served;
  CHECK(served.answer_to("HEAD /abc HTTP/1.1\r\n\r\n") ==
        "HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\n");
  Peer peer(served.port);
  peer.send("GET /a HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
  CHECK(has(peer.message(), "connection: keep-alive"));
  peer.send("POST /a HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n");
  CHECK(status_of(peer.message()) == 100);
  peer.send("bGET /c HTTP/1.0\r\n\r\n");
  CHECK(body_of(peer.message()) == "/ab");
  CHECK(body_of(peer.rest()) == "/c");
}

TEST_CASE("a request that is malformed or too large is refused, and ends its connection") {
  const Served served({.body_bytes = 1000});
  std::string many, folded = "A: b\r\n";
  for (int count = 0; count < 300; ++count) many += "A: b\r\n";
  for (int count = 0; count < 200; ++count) folded += " " + std::string(50, 'c') + "\r\n";
  const std::string chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  const std::vector<std::pair<std::string, int>> cases{
      {"\x16\x03\x01 junk\r\n\r\n", 400},
      {get_request("/a b"), 400},
      {get_request("/", "Content-Length: 1\r\nContent-Length: 2\r\n"), 400},
      {get_request("/", "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n"), 400},
      {get_request("/", "Content-Length: -1\r\n"), 400},
      {get_request("/", "Transfer-Encoding: gzip\r\n"), 501},
      {get_request("/", "Content-Length: 1001\r\n"), 413},
      {chunked + "ffffffffffffffff\r\n", 413},
      {chunked + "3e8\r\n" + std::string(1000, 'x') + "\r\n1\r\nx\r\n0\r\n\r\n", 413},
      {chunked + "1;" + std::string(200'000, 'x'), 431},
      {get_request("/" + std::string(200'000, 'x')), 431},
      {get_request("/", many), 431},
      {get_request("/", folded), 431}};
  for (const auto& [request, status] : cases) {
    const std::string start = request.substr(0, 70);
    CHECK_MESSAGE(status_of(served.answer_to(request + get_request("/"))) == status, start);
  }
  CHECK(served.request_count == 0);
}

TEST_CASE("a client or a response that takes too long is given up") {
  const Served served({.client_time = 300ms, .response_time = 100ms});
  CHECK(Peer(served.port).rest().empty());
  Peer trickle(served.port);
  trickle.send("GET /");
  wait_until([&] { return !trickle.send("x"); });
  const Served patient({.response_time = 100ms});
  CHECK(status_of(Peer(patient.port).get("/never")) == 504);
  wait_until([&] { return patient.cancel_count == 1; });
}

TEST_CASE("idle connections make way for new ones, and open requests do not") {
  const Served served({.connections = 4});
  Peer waiting(served.port);
  waiting.send(get_request("/never"));
  wait_until([&] { return served.request_count == 1; });
  std::vector<Peer> idle;
  idle.reserve(6);
  for (int count = 0; count < 6; ++count) idle.emplace_back(served.port);
  CHECK(status_of(Peer(served.port).get("/")) == 200);
  CHECK(idle[0].rest().empty());
  CHECK(served.cancel_count == 0);
}

TEST_CASE("a crowd past the limit on connections waits its turn") {
  const Served served({.connections = 4});
  std::vector<Peer> crowd;
  crowd.reserve(40);
  for (int count = 0; count < 40; ++count) {
    crowd.emplace_back(served.port).send(get_request("/", "Connection: close\r\n"));
    crowd.back().stop_sending();
  }
  for (Peer& peer : crowd) CHECK(status_of(peer.message()) == 200);
}

TEST_CASE("the slowest upload is refused when too much is being sent") {
  const Served served({.total_bytes = 1000});
  const std::string start = "PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 900\r\n\r\n";
  Peer slow(served.port), fast(served.port);
  slow.send(start + std::string(800, 'x'));
  CHECK(status_of(slow.message()) == 100);
  fast.send(start + std::string(800, 'x'));
  CHECK(status_of(slow.message()) == 503);
  fast.send(std::string(100, 'x'));
  CHECK(has(fast.through("200 OK"), "200 OK"));
}

TEST_CASE("clients that do not read are dropped before memory runs out") {
  const Served served({.stream_backlog_bytes = size_t{8} << 20, .total_bytes = size_t{32} << 20});
  Peer streamed(served.port);
  streamed.send(get_request("/stream"));
  wait_until([&] { return served.cancel_count == 1; });

  Peer stalled(served.port);
  stalled.send(get_request("/large"));
  wait_until([&] { return served.request_count == 2; });
  CHECK(body_of(Peer(served.port).get("/large")).size() == large_bytes);
  CHECK(stalled.rest().size() < large_bytes);
}

}  // namespace
}  // namespace fief::test
