// Ames's socket, with the puppet kernel in Ames's place and this program as the other ships.
#include <fmt/core.h>

#include <random>
#include <thread>

#include "common/noun_text.hpp"
#include "king/client.hpp"
#include "tests/drivers/datagrams.hpp"
#include "tests/drivers/puppet.hpp"

namespace fief::test {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t scry_request = direct | 8;
constexpr uint32_t scry_response = direct | 12;
constexpr uint16_t zod = 0, marzod = 256, binzod = 512;

uint64_t address_of(const UdpPeer& peer, uint32_t ip = 0x7f000001) {
  return uint64_t{peer.port()} << 32 | ip;
}

struct Networked : Puppet {
  uint16_t ames_port() {
    return to_u64(ask_ship(heap, pier, heap.tuple("peel", "port", "ames", 0)).tail()).value();
  }

  void start() {
    boot();
    port = ames_port();
  }

  void know(std::string_view gang, std::string_view path, std::string_view value) {
    order(fmt::format("%know {} [1 %once %ax %$ {}] ~ %omen ~ %noun {}", gang, path, value));
  }

  // On return, the ship has dealt with all that the peer sent before.
  void settle() {
    const std::string last = packet(binzod, zod, "last");
    peer.send(port, last);
    CHECK(take("hear") == untyped_text(heap.tuple(parse_noun(heap, "/a/ames"), "hear",
                                                  heap.tuple(1, address_of(peer)), last)));
  }

  UdpPeer peer;
  uint16_t port = 0;
};

TEST_CASE_FIXTURE(Networked, "ames: good packets become events, and bad ones cost nothing") {
  start();
  const std::string good = packet(marzod, zod, "content");
  std::vector<std::string> bad{"",
                               std::string(3000, 'x'),
                               packet(marzod, zod, "v1", direct | 16),
                               packet(zod, zod, "from itself"),
                               packet(marzod, binzod, "no route"),
                               packet(marzod, zod, "no path", scry_request)};
  for (size_t size = 1; size < good.size(); ++size) bad.push_back(good.substr(0, size));
  for (size_t at = 2; at < good.size(); ++at) bad.emplace_back(good)[at] ^= 1;
  std::mt19937 random(1);
  for (int i = 0; i < 30; ++i) bad.push_back(little(random(), 4) + std::string(i * 2, 'r'));
  for (const std::string& bytes : bad) peer.send(port, bytes);
  settle();

  peer.send(port, packet(marzod, zod, "fragment", scry_response));
  CHECK(take("hear").starts_with("[[97 %fine 0] %hear "));
}

TEST_CASE_FIXTURE(Networked, "ames: galaxies use Vere's ports, and any number can run at once") {
  if (!enter_private_network()) return;
  const UdpPeer bud(31339);
  boot({}, "nec");
  CHECK(ames_port() == 31338);
  CHECK(has(read_file("/proc/net/udp"), " 0100007F:7A6A "));
  emit("/ames", "%send [0 2] 'to a galaxy'");
  CHECK(bud.receive() == "to a galaxy");
  // An IP address of 0 means this machine.
  order(
      fmt::format("%emit [/ames %send [1 {}] 'zero'] [/ames %send [2 2] 'odd'] [/ames %send 0] "
                  "[/newt/0v1 %send [1 {}] 'near'] ~",
                  address_of(bud, 0), address_of(bud)));
  CHECK(bud.receive() == "zero");
  CHECK(bud.receive() == "near");

  Networked twin;
  twin.boot({}, "nec");
  CHECK(twin.ames_port() != 31338);
  CHECK(has(twin.stop().errors, "port 31338 is taken"));
  check_failure(twin.run_briefly({"-p", "31338"}), "UDP port 31338");
  twin.restart({"-L", "-p", "40.000"});
  CHECK(twin.ames_port() == 40000);
}

TEST_CASE_FIXTURE(Networked, "ames: packets for other ships are passed on without an event") {
  start();
  const UdpPeer receiver;
  know("[~ ~]", "'peers' '~binzod' 'forward-lane' ~",
       fmt::format("[1 {}] [1 {}] [1 {}] ~", uint64_t{port} << 32, address_of(peer),
                   address_of(receiver)));
  const std::string sent = packet(marzod, binzod, "hello");
  const std::string relayed = packet(marzod, binzod, "hello", 0).substr(0, 4) +
                              little(address_of(peer), 6) + sent.substr(4);
  for (const std::string& bytes : {sent, sent, relayed}) {
    peer.send(port, bytes);
    CHECK(receiver.receive() == relayed);
  }
  peer.send(port, packet(1, binzod, "from a galaxy"));
  CHECK(receiver.receive() == packet(1, binzod, "from a galaxy"));

  const UdpPeer moved;
  emit("/ames", fmt::format("%nail ~binzod [1 {}] ~", address_of(moved)));
  peer.send(port, sent);
  CHECK(moved.receive() == relayed);
  settle();
  CHECK_FALSE(receiver.receive(0ms));
  CHECK_FALSE(peer.receive(0ms));
}

TEST_CASE_FIXTURE(Networked, "ames: remote scries are answered with what anyone may read") {
  start();
  const UdpPeer asker;
  emit("/ames", fmt::format("%nail ~marzod [1 {}] ~", address_of(asker)));
  const auto name = [](uint32_t fragment, const std::string& path) {
    return little(fragment, 4) + little(path.size(), 2) + path;
  };
  const auto ask = [&](uint32_t fragment, const std::string& path) {
    peer.send(port, packet(marzod, zod, '\0' + name(fragment, path), scry_request));
  };
  const auto response = [&](uint32_t fragment, const char* data) {
    return packet(zod, marzod, name(fragment, "/a//b") + data, scry_response, 0x12);
  };

  ask(1, "/a//b");
  settle();
  know("~", "%fine %hunk '1' '4.096' %a %$ %b ~", "'one' 'two' ~");
  know("~", "%fine %hunk '4.097' '4.096' %a %$ %b ~", "'far' ~");
  know("[~ ~]", "%fine %hunk '1' '4.096' %secret ~", "'private' ~");
  ask(1, "/secret");
  ask(2, "/a//b");
  CHECK(asker.receive() == response(2, "two"));
  // This page is now served without asking the kernel.
  know("~", "%fine %hunk '1' '4.096' %a %$ %b ~", "~");
  for (const uint32_t fragment : {0U, 3U, 1U}) ask(fragment, "/a//b");
  CHECK(asker.receive() == response(1, "one"));
  ask(4097, "/a//b");
  CHECK(asker.receive() == response(4097, "far"));
  settle();
}

TEST_CASE_FIXTURE(Networked, "ames: timers run, and memory stays level, during a flood") {
  start();
  order("%fail %hear");
  std::jthread flood([this](const std::stop_token& stop) {
    const std::string filler(1000, 'f');
    for (uint32_t i = 0; !stop.stop_requested(); ++i) {
      const std::string path = fmt::format("/{}", i);
      peer.send(port, packet(marzod, zod, filler));
      peer.send(port, packet(marzod, 1024 + i % 60'000, filler));
      peer.send(port, packet(marzod, zod, '\0' + little(1, 4) + little(path.size(), 2) + path,
                             scry_request));
    }
  });
  for (int i = 0; i < 30; ++i) {
    emit("/behn", "%doze ~ 1");
    take("wake");
  }
  const std::string status = read_file(fmt::format("/proc/{}/status", king->id()));
  CHECK(std::stoul(status.substr(status.find("VmHWM:") + 6)) < 64 * 1024);
  const Exit exit = stop();
  CHECK(exit.status == 0);
  CHECK(exit.errors.size() < 1000);
}

}  // namespace
}  // namespace fief::test
