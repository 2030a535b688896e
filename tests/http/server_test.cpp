// Eyre's driver, on kernels of our own.
#include <fmt/core.h>
#include <sys/fsuid.h>

#include "common/noun_text.hpp"
#include "king/client.hpp"
#include "king/http/transport/listener.hpp"
#include "tests/http/peer.hpp"

namespace fief::test {
namespace {

constexpr auto cookie = "Cookie: other=1; urbauth-~zod=0v1.abcde; last=2\r\n";

struct Eyre : Puppet {
  explicit Eyre(Words flags = {}) {
    flags.insert(flags.end(), {"-p", "0", "--http-port", "0"});
    boot(flags);
    emit("/http-server", "%set-config ~ | | |");
    port = port_of_ship(pier);
    REQUIRE(take("live", 1)[0].tail().tail().head().value() == port);
  }

  // Sends a request, and gives the wire of its event.
  std::string open(Peer& peer, std::string_view request = get_request("/")) {
    peer.send(request);
    return untyped_text(take("request", 1)[0].head().tail());
  }

  void respond(std::string_view wire, std::string_view event) {
    emit(wire, fmt::format("%response {}", event));
  }

  void know_page(std::string_view gang, std::string_view query, std::string_view page) {
    order(fmt::format("%know {} {} ~ %omen /x %noun {}", gang, query, page));
  }

  void log_in() { emit("/http-server", "%sessions '0v2' ~ '0v1.abcde' ~ ~"); }

  uint16_t port;
};

TEST_CASE_FIXTURE(Eyre, "a request becomes an event, and its effect the response") {
  Peer peer(port);
  peer.send(std::string("PATCH /a%20b?c HTTP/1.1\r\nX-A: 1\r\nHOST: h\r\nX-A: 2\r\n"
                        "Content-Length: 3\r\n\r\nz") +
            '\0' + '\0');
  const Noun event = take("request", 1)[0];
  CHECK(untyped_text(event.tail()) == text(R"([%request | [%ipv4 0x7f00.0001] 'PATCH' '/a%20b?c'
      ~[['host' 'h'] ['x-a' '1'] ['x-a' '2'] ['content-length' '3']] ~ 3 'z'])"));
  respond(untyped_text(event.head().tail()),
          "%start [201 ~[['b' '1'] ['a' '2'] ['Content-Length' '9']]] [~ 3 'ok'] &");
  CHECK(peer.message() ==
        std::string("HTTP/1.1 201 Created\r\nb: 1\r\na: 2\r\ncontent-length: 3\r\n\r\nok") + '\0');
  respond(open(peer), "%start [304 ~] [~ 2 'no'] &");
  CHECK(peer.message() == "HTTP/1.1 304 Not Modified\r\n\r\n");
  order("%fail %request");
  CHECK(status_of(peer.get("/")) == 500);
  CHECK(status_of(peer.get("/~_~/healthz")) == 204);
}

TEST_CASE_FIXTURE(Eyre, "a stream's parts go out as they come, and either side can cancel it") {
  std::optional<Peer> peer(port);
  std::string wire = open(*peer);
  respond(wire, "%start [200 ~] ~ |");
  CHECK(has(peer->message(), "transfer-encoding: chunked"));
  respond(wire, "%continue [~ 3 'one'] |");
  CHECK(peer->take(8) == "3\r\none\r\n");
  respond(wire, "%continue ~ &");
  CHECK(peer->take(5) == "0\r\n\r\n");

  wire = open(*peer);
  respond(wire, "%start [200 ~[['content-length' '4']]] [~ 3 'one'] |");
  respond(wire, "%continue [~ 3 'two'] &");
  CHECK(body_of(peer->message()) == "onet");

  respond(open(*peer), "%cancel ~");
  CHECK(status_of(peer->message()) == 500);
  wire = open(*peer);
  respond(wire, "%start [200 ~] [~ 3 'one'] |");
  respond(wire, "%cancel ~");
  CHECK(body_of(peer->rest()) == "3\r\none\r\n");
  CHECK(heard("cancel-request").empty());

  peer.emplace(port);
  wire = open(*peer);
  peer.reset();
  CHECK(untyped_text(take("cancel-request", 1)[0].head().tail()) == wire);
  respond(wire, "%start [200 ~] ~ &");
}

TEST_CASE_FIXTURE(Eyre, "a response that would split, or is malformed, becomes a 500") {
  Peer peer(port);
  for (const char* head : {"[200 ~[['a' 'b\\0d\\0aset-cookie: c']]]", "[200 ~[['a' 'b\\0ac']]]",
                           "[200 ~[['a: b' 'c']]]", "[200 ~[['a' 0x62.0061]]]", "[200 ~[['' 'c']]]",
                           "[101 ~]", "[1000 ~]", "[200 ~[1]]"}) {
    peer.send(get_request("/"));
    respond(untyped_text(take("request", 1)[0].head().tail()), fmt::format("%start {} ~ &", head));
    const std::string response = peer.message();
    CHECK_MESSAGE(status_of(response) == 500, head);
    CHECK(!has(response, "cookie"));
  }
  respond(open(peer), "%start [200 ~] [~ 0x100.0000.0000 0] &");
  CHECK(status_of(peer.message()) == 500);
}

TEST_CASE_FIXTURE(Eyre, "cached pages cost no event, and keep their logins") {
  const auto grow = [&](char version, std::string_view page) {
    const std::string path = fmt::format("[%cache '{}' '~~~2f.a~.js' ~]", version);
    if (!page.empty()) know_page("[~ ~]", fmt::format("[1 %once %ex %$ {}]", path), page);
    emit("/http-server", "%grow " + path);
  };
  Peer peer(port);
  grow('1', "| %payload [200 ~] ~ 6 'public'");
  CHECK(body_of(peer.get("/a.js")) == "public");
  for (const auto& [range, part] : {std::pair("1-2", "ub"),
                                    {"4-", "ic"},
                                    {"-3", "lic"},
                                    {"2-99", "blic"},
                                    {"3-1", "public"},
                                    {"0-1,3-4", "public"}}) {
    CHECK(body_of(peer.get("/a.js", fmt::format("Range: bytes={}\r\n", range))) == part);
  }
  CHECK(has(peer.get("/a.js", "Range: bytes=1-2\r\n"), "content-range: bytes 1-2/6"));
  CHECK(status_of(peer.get("/a.js", "Range: bytes=6-\r\n")) == 416);

  grow('2', "& %payload [200 ~] ~ 6 'secret'");
  CHECK(status_of(peer.get("/a.js", cookie)) == 403);
  log_in();
  CHECK(body_of(peer.get("/a.js", cookie)) == "secret");
  for (const char* other : {"", "Cookie: urbauth-~zod=0v1\r\n", "Cookie: urbauth-~nec=0v2\r\n",
                            "Cookie: x-urbauth-~zod=0v2\r\n", "Range: bytes=0-1\r\n"}) {
    CHECK_MESSAGE(status_of(peer.get("/a.js", other)) == 403, other);
  }
  emit("/http-server", "%sessions ~");
  CHECK(status_of(peer.get("/a.js", cookie)) == 403);
  CHECK(heard("request").empty());

  grow('3', "");
  respond(open(peer, get_request("/a.js")), "%start [404 ~] ~ &");
  CHECK(status_of(peer.message()) == 404);
}

TEST_CASE_FIXTURE(Eyre, "the namespace is read with the caller's authority, and in ranges") {
  log_in();
  know_page("[~ ~]", "[1 %once %ex %base %range '1.000' '1.003' %cx %a %txt ~]",
            "& %payload [206 ~[['content-range' 'bytes 1000-1003/2000']]] ~ 2 'ab'");
  order(
      "%know ~ [0 %ex '~zod' %desk '2' %range '0' '' %cx %b ~] ~ %noun | %payload [200 ~] ~ 1 'b'");
  Peer peer(port);
  const std::string range = "Range: bytes=1000-1003\r\n";
  CHECK(body_of(peer.get("/_~_/===/cx/a/txt", range + cookie)) == std::string("ab\0\0", 4));
  CHECK(status_of(peer.get("/_~_/===/cx/a/txt", range)) == 404);
  CHECK(body_of(peer.get("/_~_/=/desk/2/cx/b")) == "b");
  CHECK(status_of(peer.get("/_~_/~nec/base/=/cx/a")) == 400);
  CHECK(status_of(peer.get("/_~_/==")) == 400);
}

TEST_CASE_FIXTURE(Eyre, "the slog stream is for the owner, while the login lasts") {
  Peer peer(port);
  CHECK(status_of(peer.get("/~_~/slog", cookie)) == 403);
  log_in();
  CHECK(has(peer.get("/~_~/slog", cookie), "text/event-stream"));
  emit("/http-server", "%sessions '0v2' ~ ~");
  CHECK(peer.take(5) == "0\r\n\r\n");
  CHECK(status_of(peer.get("/~_~/slog", "Cookie: urbauth-~zod=0v2\r\n")) == 200);
  CHECK(stop().status == 0);
  CHECK(has(peer.rest(), "data:urbit shutting down\n\n"));
}

TEST_CASE_FIXTURE(Eyre, "a flood of requests waits outside the ship's queue") {
  order("%upon %request [%response %start [200 ~] ~ &] ~");
  const pid_t serf = serf_id();
  kill(serf, SIGSTOP);
  std::vector<Peer> peers;
  peers.reserve(100);
  for (int count = 0; count < 100; ++count) peers.emplace_back(port).send(get_request("/"));
  CHECK(status_of(Peer(port).get("/~_~/healthz")) == 429);
  client->send("[1 %peek %heard %request]");
  CHECK(client->ask("[2 %peel /who]") == "[2 0 0]");
  kill(serf, SIGCONT);
  Heap scratch;
  CHECK(to_items(slot(parse_noun(scratch, client->receive()), 31).value())->size() == 32);
  for (Peer& peer : peers) CHECK(status_of(peer.message()) == 200);
}

TEST_CASE("the lens port is open only if asked for, and never to a browser") {
  const Eyre plain;
  CHECK(read_file(plain.pier / ".http.ports") == fmt::format("{} insecure public\n", plain.port));
  Eyre ship({"--lens"});
  const std::string ports = read_file(ship.pier / ".http.ports");
  REQUIRE(has(ports, " insecure loopback\n"));
  Peer peer(std::stoi(ports));
  CHECK(status_of(peer.get("/", "Origin: http://site.example\r\n")) == 403);
  CHECK(status_of(peer.get("/", "Host: site.example\r\n")) == 403);
  peer.send(get_request("/"));
  CHECK(has(ship.take("request-local"), "'GET'"));
  CHECK(ship.stop().status == 0);
  CHECK(!std::filesystem::exists(ship.pier / ".http.ports"));
}

TEST_CASE("ships share a machine on default ports, on loopback, and a named port must be free") {
  PierFixture first, second, third;
  first.create();
  second.create();
  const uint16_t port = port_of_ship(first.pier);
  CHECK(port != port_of_ship(second.pier));
  CHECK(has(read_file("/proc/net/tcp"), fmt::format(" 0100007F:{:04X} 00000000:0000 0A", port)));
  const auto with = [&](const char* flag, const std::string& value) {
    return run_king({flag, value, "-x", "--starter", "-c", third.pier});
  };
  check_failure(with("--http-port", std::to_string(port)), "--http-port");
  check_failure(with("-b", "nowhere"), "not an IP address");
  third.create({"-b", "127.0.0.2", "--http-port", std::to_string(port)});
  CHECK(has(read_file("/proc/net/tcp"), fmt::format(" 0200007F:{:04X} 00000000:0000 0A", port)));
}

TEST_CASE_FIXTURE(PierFixture, "the limit on a request's body follows the memory") {
  environment = {"FIEF_MEMORY_MB=256"};
  create({"--http-port", "0"});
  const auto post = [&](size_t size) {
    Peer peer(port_of_ship(pier));
    peer.send(
        fmt::format("POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n", size));
    peer.send(std::string(size, 'x'));
    return status_of(peer.message());
  };
  CHECK(post((8 << 20) + 1) == 413);
  CHECK(post(8 << 20) == 405);
}

// A socket belongs to the file-system user of the thread that made it.
std::optional<Peer> connect_as_stranger(uint16_t port) {
  constexpr uid_t stranger = 4321;
  const uid_t self = setfsuid(stranger);
  std::optional<Peer> peer(port);
  return static_cast<uid_t>(setfsuid(self)) == stranger ? std::move(peer) : std::nullopt;
}

TEST_CASE_FIXTURE(PierFixture, "another user is served only if -b says so") {
  create({"--http-port", "0", "--lens"});
  put("secret", "%hidden");
  const uint16_t web = port_of_ship(pier);
  const uint16_t lens = std::stoi(read_file(pier / ".http.ports"));
  for (const uint16_t port : {web, lens}) {
    std::optional<Peer> stranger = connect_as_stranger(port);
    if (!stranger) return report_skip("root");
    const std::string refusal = stranger->get("/store/secret");
    CHECK(status_of(refusal) == 403);
    CHECK(has(refusal, "-b 127.0.0.1"));
    CHECK(stranger->rest().empty());
    CHECK(body_of(Peer(port).get("/store/secret")) == "hidden");
  }

  // These have stopped sending before the king asks whose they are.
  kill(king->id(), SIGSTOP);
  std::optional<Peer> stranger = connect_as_stranger(web);
  Peer owner(web);
  for (Peer* peer : {&*stranger, &owner}) {
    peer->send(get_request("/store/secret"));
    peer->stop_sending();
  }
  kill(king->id(), SIGCONT);
  CHECK(status_of(stranger->message()) == 403);
  CHECK(body_of(owner.message()) == "hidden");

  CHECK(stop().status == 0);
  restart({"--http-port", "0", "-b", "127.0.0.1"});
  CHECK(body_of(connect_as_stranger(port_of_ship(pier))->get("/store/secret")) == "hidden");
}

TEST_CASE_FIXTURE(PierFixture, "the starter kernel serves its store") {
  create({"--http-port", "0"});
  put("greeting", "%hello");
  put("a b", "[1 [2 3] 1000]");
  const std::string large(3'000'001, 'x');
  put("large", "'" + large + "'");
  Peer peer(port_of_ship(pier));
  CHECK(body_of(peer.get("/")) == "Starter kernel. Keys: 3. Timers: 0.\n");
  CHECK(body_of(peer.get("/keys")) == "a b\nlarge\ngreeting\n");
  CHECK(body_of(peer.get("/store/greeting?x")) == "hello");
  CHECK(body_of(peer.get("/noun/greeting")) == "478560413032\n");
  CHECK(body_of(peer.get("/store/a%20%62")) == "[1 [2 3] 1000]\n");
  CHECK((body_of(peer.get("/store/large")) == large));
  CHECK(status_of(peer.get("/noun/large")) == 500);
  CHECK(status_of(peer.get("/store/%zz%")) == 404);
  CHECK(status_of(peer.get("/store/greeting", "Host: site.example\r\n")) == 403);
  CHECK(status_of(peer.get("/store/greeting", "Host: 127.0.0.2:80\r\n")) == 200);
  peer.send("DELETE /store/greeting HTTP/1.1\r\n\r\n");
  CHECK(status_of(peer.message()) == 405);
  check_failure(run_king({"dojo", pier, "1"}), "only Arvo has one");
}

}  // namespace
}  // namespace fief::test
