// Iris's driver and downloads, against servers that the test plays.
#include <fmt/core.h>
#include <pty.h>

#include "common/noun_text.hpp"
#include "king/client.hpp"
#include "king/http/transport/listener.hpp"
#include "tests/http/peer.hpp"

namespace fief::test {
namespace {

constexpr auto chunked_head = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

struct Site {
  File listener = listen_on_loopback();
  std::string host = fmt::format("127.0.0.1:{}", http::port_of(listener));
  std::string url = "http://" + host;
};

struct Iris : Puppet, Site {
  void request(std::string_view method, std::string_view target, std::string_view rest = "~ ~") {
    emit("/http-client", fmt::format("%request 7 '{}' '{}' {}", method, target, rest));
  }

  // The next http-event.
  std::string event() { return untyped_text(slot(take("receive", 1)[0], 15).value()); }
  std::string failure() { return text("[%start [504 ~] ~ &]"); }
};

TEST_CASE_FIXTURE(Iris, "every method and URL is sent as it is given") {
  boot();
  for (const std::string method :
       {"GET", "PUT", "POST", "DELETE", "OPTIONS", "PATCH", "TRACE", "CONNECT"}) {
    request(method, url + "/a%2Fb/../%7e//c?q=1%262#part",
            "~[['b' '1'] ['a' ''] ['content-length' '9']] ~ 3 'hi'");
    Peer peer(listener);
    CHECK(peer.message() == method + " /a%2Fb/../%7e//c?q=1%262 HTTP/1.1\r\nHost: " + host +
                                "\r\nb: 1\r\na:\r\nContent-Length: 3\r\n\r\nhi" + '\0');
    peer.send(
        "HTTP/1.1 103 Early\r\nX: y\r\n\r\nHTTP/1.1 302 Found\r\nLocation: /x\r\n"
        "Connection: close\r\nContent-Length: 2\r\n\r\nok");
    CHECK(event() == text(R"([%start [302 ~[['location' '/x'] ['connection' 'close']
        ['content-length' '2']]] [~ 2 'ok'] &])"));
  }
  request("HEAD", url + "?q");
  Peer peer(listener);
  CHECK(peer.message() == "HEAD /?q HTTP/1.1\r\nHost: " + host + "\r\n\r\n");
  peer.send("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n");
  CHECK(event() == text("[%start [200 ~[['content-length' '5']]] ~ &]"));
}

TEST_CASE_FIXTURE(Iris, "a request that cannot be sent, or gets no response, is a 504") {
  boot();
  const File closed = http::bind_port("127.0.0.1", 0, "");
  for (const std::string& target :
       {"file://" + (pier / ".fief/lock").string(), "ftp://" + host, host, std::string("/relative"),
        url + "/a b", url + "/a\\0d\\0ab",
        fmt::format("http://127.0.0.1:{}", http::port_of(closed))}) {
    request("GET", target);
    CHECK_MESSAGE(event() == failure(), target);
  }
  request("GET /", url);
  CHECK(event() == failure());
  request("GET", url, "~[['a' 'b\\0d\\0ac: d']] ~");
  CHECK(event() == failure());

  std::string endless = "HTTP/1.1 200 OK\r\n";
  while (endless.size() < 270'000) endless += "a: " + std::string(1000, 'b') + "\r\n";
  for (const std::string& response :
       {std::string("junk"), endless + "\r\n",
        std::string("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nab")}) {
    request("GET", url);
    Peer peer(listener);
    peer.message();
    peer.send(response);
    peer.stop_sending();
    CHECK(event() == failure());
  }
}

TEST_CASE_FIXTURE(Iris, "a response that goes on is streamed, and either side can cancel it") {
  boot();
  const auto open = [&] {
    request("GET", url);
    Peer peer(listener);
    peer.message();
    peer.send(chunked_head);
    CHECK(event() == text("[%start [200 ~[['transfer-encoding' 'chunked']]] ~ |]"));
    peer.send("3\r\none\r\n");
    CHECK(event() == text("[%continue [~ 3 'one'] |]"));
    return peer;
  };
  open().send("0\r\nTrailer: x\r\n\r\n");
  CHECK(event() == text("[%continue ~ &]"));
  open();
  CHECK(event() == text("[%cancel ~]"));
  Peer peer = open();
  emit("/http-client", "%cancel-request 7");
  CHECK(peer.rest().empty());
  CHECK(heard("receive").empty());
}

TEST_CASE_FIXTURE(Iris, "a large response comes in parts, with every byte") {
  boot();
  std::string body(size_t{36} << 20, 0);
  for (size_t i = 0; i < body.size(); i += 4099) body[i] = static_cast<char>(i % 251);
  request("GET", url);
  Peer peer(listener);
  peer.message();
  peer.send(fmt::format("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                        body.size()) +
            body);
  CHECK(peer.rest().empty());
  const std::vector<Noun> parts = heard("receive");
  CHECK(parts.size() > 1);
  std::string received;
  for (const Noun part : parts) {
    const Noun data = slot(part, received.empty() ? 126 : 62).value();
    if (data.is_atom()) continue;
    const size_t size = received.size() + data.tail().head().value();
    received += to_text(data.tail().tail()).value();
    received.resize(size);
  }
  CHECK((received == body));
}

// Gives the key and the certificate as Eyre would, and leaves the certificate in NAME.pem.
std::string make_certificate(const std::filesystem::path& name, const std::string& host) {
  const std::string key = name.string() + ".key", certificate = name.string() + ".pem";
  const Exit made = run(
      {"/usr/bin/openssl",
       {"req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=" + name.filename().string(),
        "-addext", "subjectAltName=IP:" + host, "-keyout", key, "-out", certificate}});
  REQUIRE_MESSAGE(made.status == 0, made.errors);
  const auto lines = [](const std::string& file) {
    std::string list = "['";
    for (const char byte : read_file(file)) list += byte == '\n' ? "' '" : std::string{byte};
    return list + "' ~]";
  };
  return lines(key) + " " + lines(certificate);
}

TEST_CASE_FIXTURE(Iris, "the ship serves TLS from %set-config, and its client verifies it") {
  const auto& home = folder.path();
  const std::string good = make_certificate(home / "good", "127.0.0.1");
  const std::string misnamed = make_certificate(home / "misnamed", "127.0.0.2");
  const std::string unknown = make_certificate(home / "unknown", "127.0.0.1");
  write_file_durably(home / "roots",
                     read_file(home / "good.pem") + read_file(home / "misnamed.pem"));
  setenv("SSL_CERT_FILE", (home / "roots").c_str(), 1);
  boot({"-p", "0", "--http-port", "0", "--https-port", "0"});
  unsetenv("SSL_CERT_FILE");
  order("%upon %request [%response %start [200 ~] [~ 300.000 'safe'] &] ~");
  const auto fetch_with = [&](const std::string& keys) {
    emit("/http-server", "%set-config [~ " + keys + "] | | |");
    request("PUT", fmt::format("https://127.0.0.1:{}/", port_of_ship(pier, "htls")),
            "~[['connection' 'close']] ~ 200.000 'sent'");
  };

  fetch_with(good);
  wait_until([&] { return !heard("receive").empty(); });
  const std::string heard_request = untyped_text(heard("request").at(0).tail());
  CHECK(heard_request.starts_with("[%request 0 "));
  CHECK(heard_request.ends_with(text("[~ 200.000 'sent']").substr(1)));
  const std::string safe = text("[[~ 300.000 'safe'] &]").substr(1);
  CHECK(event().ends_with(safe));
  CHECK(has(read_file(pier / ".http.ports"), " secure public\n"));
  CHECK(status_of(Peer(port_of_ship(pier, "htls")).get("/")) == 0);

  fetch_with("['junk' ~] ['junk' ~]");  // The last good one stays.
  CHECK(event().ends_with(safe));
  for (const std::string& keys : {misnamed, unknown}) {
    fetch_with(keys);
    CHECK(event() == failure());
  }
  emit("/http-server", "%set-config ~ | | |");
  CHECK(port_of_ship(pier, "htls") == 0);
}

struct Download : PierFixture, Site {
  void serve(const std::string& response) const {
    Peer peer(listener);
    peer.message();
    peer.send(response);
  }

  std::string pill = read_file(source_path("pills/starter.pill"));
  std::string whole =
      fmt::format("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", pill.size()) + pill;
  Command boot{
      king_program(), {"-F", "zod", "-u", url + "/pill", "-x", "-c", pier}, {"no_proxy=*"}};
};

TEST_CASE_FIXTURE(Download, "-u follows redirects, and makes no pier from a failed download") {
  for (const auto& [response, cause] :
       {std::pair<std::string, const char*>("HTTP/1.1 404 Not Found\r\n\r\n", "404"),
        {whole.substr(0, 1000), "remaining"},
        {"HTTP/1.1 302 Found\r\nLocation: ftp://" + host + "/\r\n\r\n", "ftp"}}) {
    Process failing(boot);
    serve(response);
    check_failure(failing.finish(), cause);
  }
  Process interrupted(boot);
  const Peer silent(listener);
  kill(interrupted.id(), SIGTERM);
  CHECK(interrupted.finish().status == 128 + SIGTERM);
  CHECK(!std::filesystem::exists(pier));

  Process booting(boot);
  serve("HTTP/1.1 302 Found\r\nLocation: /other\r\nConnection: close\r\n\r\n");
  serve(whole);
  const Exit exit = booting.finish();
  CHECK(exit.status == 0);
  CHECK(!has(exit.errors, "downloading"));
}

TEST_CASE_FIXTURE(Download, "-u shows its progress on a terminal") {
  int ours = 0, theirs = 0;
  REQUIRE(openpty(&ours, &theirs, nullptr, nullptr, nullptr) == 0);
  const File screen = File::adopt(ours, "a terminal"), device = File::adopt(theirs, "a terminal");
  boot.arguments.insert(boot.arguments.begin(),
                        {"-c", R"(exec "$@" 2>"$0")", ttyname(theirs), boot.program});
  boot.program = "/bin/sh";
  Process booting(boot);
  serve(whole);
  REQUIRE(booting.finish().status == 0);
  std::string shown(4096, 0);
  while (!has(shown, "=====] ")) REQUIRE(screen.read_some(shown) != 0);
}

}  // namespace
}  // namespace fief::test
