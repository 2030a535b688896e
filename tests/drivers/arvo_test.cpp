// The drivers under real Arvo kernels, with Fief and Vere as peers.
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include <array>
#include <atomic>
#include <random>
#include <thread>

#include "common/aura.hpp"
#include "common/mug.hpp"
#include "common/noun_text.hpp"
#include "king/client.hpp"
#include "tests/drivers/datagrams.hpp"
#include "tests/drivers/puppet.hpp"

namespace fief::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// A ship of either runtime, worked through its dojo.
struct Arvo : PierFixture {
  explicit Arvo(std::string name) : name(std::move(name)) {}

  // Gives false, and reports a skip, if the pill is absent. Each is booted once, and then copied.
  bool boot(int kelvin, const Words& flags = {}) {
    static const TempDir booted;
    const auto pill = cached_input(fmt::format("brass-{}.pill", kelvin));
    if (!pill) return false;
    const fs::path original = booted.path() / fmt::format("{}-{}", name, kelvin);
    if (!fs::exists(original)) {
      const Exit exit = run_king({"-F", name, "-B", *pill, "-x", "-c", original});
      REQUIRE_MESSAGE(exit.status == 0, exit.errors);
    }
    copy(original);
    restart(flags);
    return true;
  }

  void copy(const fs::path& original) const {
    REQUIRE(run({"/bin/cp", {"-a", original, pier}}).status == 0);
  }

  void type(const std::string& line) {
    for (const std::string& belt : {"%txt \"" + line + '"', std::string("%ret ~")}) {
      REQUIRE(client->ask("[0 %ovum %d /term/1 %belt " + belt + "]") == "[0 %news %done]");
    }
  }

  // Waits for the ship to print this, after whatever was last expected. Under -t, Vere shows a
  // recent kernel's hints but not its dojo.
  void expect(std::string_view text) {
    while (!has(output, text)) {
      pollfd waiting{king->socket().descriptor(), POLLIN, 0};
      std::array<char, 4096> bytes{};
      const size_t size = poll(&waiting, 1, 120'000) == 1 ? king->socket().read_some(bytes) : 0;
      REQUIRE_MESSAGE(size != 0, fmt::format("no '{}' from {} in:\n{}", text, name, output));
      output.append(bytes.data(), size);
    }
    output.erase(0, output.find(text) + text.size());
  }

  void install_ferry() {
    type("|mount %base");
    wait_until([this] { return fs::exists(pier / "base/app"); });
    // Vere may still be writing the mount.
    ask("%peel /live");
    fs::copy(source_path("tests/drivers/ferry.hoon"), pier / "base/app");
    type("|commit %base");
    wait_until([this] { return ask("%peek 1 %once %cx %base /app/ferry/hoon").tail().is_cell(); });
    type("|rein %base [& %ferry]");
    expect("gall: installing %ferry");
  }

  Noun ask(const std::string& request) {
    return ask_ship(heap, pier, parse_noun(heap, '[' + request + ']'));
  }

  // One of the agent's numbers.
  uint64_t ferry(uint64_t axis) {
    return to_u64(*slot(*slot(ask("%peek 1 %once %gx %ferry /state/noun"), 63), axis)).value();
  }

  void greet(const Arvo& other) {
    type("|hi " + other.name);
    expect("hi " + other.name + " successful");
  }

  void send_to(Arvo& other, uint64_t size) {
    type(fmt::format(":ferry [%send {} {}]", other.name, format_ud(size)));
    expect("ferry: delivered");
    CHECK(other.ferry(received) == size);
    CHECK(other.ferry(checksum) == ferry(checksum));
  }

  // Packets that claim to be from ~zod, which it knows, to ~nec.
  void check_forgeries(uint16_t port) {
    const auto last_event = [this] {
      const std::string info = client->ask("[0 %peel /info]");
      return std::stoul(info.substr(info.find("%event 0 ") + 9), nullptr, 0);
    };
    const uint64_t before = last_event();
    const UdpPeer forger;
    for (int i = 0; i < 50; ++i) {
      const std::string sealed = std::string(16, 'v') + little(20, 2) + std::string(20, 'A' + i);
      forger.send(port, packet(0, 1, sealed, direct, 0x11));
    }
    type("|hi ~zod");
    expect("hi ~zod successful");
    CHECK(last_event() - before < 20);
  }

  // Reads a file of many fragments from the other ship's runtime.
  void scry(const Arvo& other) {
    const uint64_t wanted = mug(*slot(ask("%peek 1 %once %cx %base /sys/zuse/hoon"), 63));
    type(":ferry -peek [" + other.name + " /c/x/1/kids/sys/zuse/hoon] ~");
    wait_until([&] { return ferry(checksum) == wanted; });
  }

  static constexpr uint64_t delivered = 2, received = 6, checksum = 7;

  std::string name;
  std::string output;
  Heap heap;
};

TEST_CASE("an agent is added to a mounted desk, and keeps its state across a restart") {
  if (!enter_private_network()) return;
  for (const int kelvin : {417, 409}) {
    CAPTURE(kelvin);
    Arvo nec("~nec");
    if (!nec.boot(kelvin)) continue;
    nec.install_ferry();
    nec.type(":ferry [%send ~nec 100]");
    nec.expect("ferry: delivered");
    CHECK(nec.stop().status == 0);

    const fs::path desk = nec.pier / "base";
    fs::remove(desk / "gen/hello.hoon");
    File(desk / "app/ferry.hoon", O_WRONLY | O_APPEND).write("::  edited\n");
    nec.restart();
    CHECK(nec.ferry(Arvo::delivered) == 1);
    nec.type("|commit %base");
    nec.expect("- /~nec/base/3/gen/hello/hoon");

    // Clay takes the first commit's event, but leaves the desk as it was.
    nec.type("|new-desk %work");
    nec.expect(">=");
    nec.type("|mount %work");
    const fs::path version = nec.pier / "work/sys.kelvin";
    wait_until([&] { return fs::exists(version); });
    write_file_durably(version, "[%zuse 300]");
    write_file_durably(nec.pier / "work/late.hoon", "~\n");
    nec.type("|commit %work");
    nec.expect("wait-for-kelvin");
    write_file_durably(version, read_file(desk / "sys.kelvin"));
    nec.type("|commit %work");
    nec.expect("+ /~nec/work/2/late/hoon");

    write_file_durably(desk / "draft.txt", "mine");
    nec.type("|unmount %base");
    wait_until([&] { return !fs::exists(desk / "sys.kelvin"); });
    CHECK(nec.ferry(Arvo::received) == 100);
    CHECK(std::vector<fs::path>(fs::directory_iterator(desk), {}) ==
          std::vector{desk / "draft.txt"});
  }
}

TEST_CASE("a Fief ship and a Vere ship greet each other, and trade megabytes") {
  const auto vere = cached_input("vere-4.6");
  if (!vere || !enter_private_network()) return;
  for (const int kelvin : {417, 409}) {
    CAPTURE(kelvin);
    Arvo zod("~zod");
    Arvo nec("~nec");
    const auto booted = cached_input(fmt::format("vere-zod-{}", kelvin));
    if (!booted || !nec.boot(kelvin)) continue;
    zod.copy(*booted);
    zod.king.emplace(Command{*vere, {"-t", "--no-dock", zod.pier}});
    zod.await_live();
    zod.install_ferry();
    nec.install_ferry();
    nec.greet(zod);
    zod.type("|hi ~nec");
    nec.expect("< ~zod:");
    nec.check_forgeries(31338);
    nec.send_to(zod, 3'000'000);
    zod.send_to(nec, 3'000'001);
    if (kelvin == 417) continue;
    zod.scry(nec);
    nec.scry(zod);
  }
}

TEST_CASE("two Fief ships trade megabytes over a network that loses packets") {
  if (!enter_private_network()) return;
  // The network holds both galaxies' ports, and the ships listen elsewhere.
  const std::array galaxies{UdpPeer(31337), UdpPeer(31338)};
  Arvo zod("~zod");
  Arvo nec("~nec");
  if (!zod.boot(417, {"-p", "41337"}) || !nec.boot(409, {"-p", "41338"})) return;
  std::atomic<int> lost_count = 0;
  const auto carry = [&](const std::stop_token& stop, size_t to) {
    std::mt19937 random(to);
    while (!stop.stop_requested()) {
      const auto bytes = galaxies[to].receive(50ms);
      if (bytes && random() % 100 == 0) {
        ++lost_count;
      } else if (bytes) {
        galaxies[1 - to].send(41337 + to, *bytes);
      }
    }
  };
  const std::jthread there(carry, 0);
  const std::jthread back(carry, 1);

  zod.install_ferry();
  nec.install_ferry();
  zod.greet(nec);
  nec.check_forgeries(41338);
  zod.send_to(nec, 3'000'000);
  nec.send_to(zod, 3'000'001);
  CHECK(lost_count > 50);
}

}  // namespace
}  // namespace fief::test
