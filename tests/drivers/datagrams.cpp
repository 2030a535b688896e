#include "tests/drivers/datagrams.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/mug.hpp"
#include "tests/support.hpp"

namespace fief::test {

bool enter_private_network() {
  const std::string user = fmt::format("0 {} 1", getuid());
  const std::string group = fmt::format("0 {} 1", getgid());
  bool is_inside = unshare(CLONE_NEWNET) == 0;
  if (!is_inside && unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0) {
    File("/proc/self/uid_map", O_WRONLY).write(user);
    File("/proc/self/setgroups", O_WRONLY).write("deny");
    File("/proc/self/gid_map", O_WRONLY).write(group);
    is_inside = true;
  }
  if (!is_inside) {
    report_skip("unshare -rn");
    return false;
  }
  ifreq loopback{{"lo"}, {}};
  loopback.ifr_flags = IFF_UP;
  const File any = File::adopt(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "a socket");
  if (ioctl(any.descriptor(), SIOCSIFFLAGS, &loopback) != 0) throw_system_error("no loopback");
  return true;
}

std::string little(uint64_t number, size_t size) {
  return {reinterpret_cast<const char*>(&number), size};
}

std::string packet(uint16_t sender, uint16_t receiver, const std::string& content, uint32_t flags,
                   uint8_t lives) {
  const std::string body = little(lives, 1) + little(sender, 2) + little(receiver, 2) + content;
  return little(flags | (murmur::mug_bytes(murmur::for_atoms, body) & 0xfffff) << 11, 4) + body;
}

UdpPeer::UdpPeer(uint16_t port)
    : socket_(File::adopt(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "a UDP socket")) {
  sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* general = reinterpret_cast<sockaddr*>(&address);
  if (bind(descriptor(), general, size) != 0 || getsockname(descriptor(), general, &size) != 0) {
    throw_system_error("cannot bind a UDP socket");
  }
  port_ = ntohs(address.sin_port);
}

void UdpPeer::send(uint16_t port, std::string_view bytes) const {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  sendto(descriptor(), bytes.data(), bytes.size(), 0, reinterpret_cast<const sockaddr*>(&address),
         sizeof address);
}

std::optional<std::string> UdpPeer::receive(std::chrono::milliseconds patience) const {
  pollfd waiting{descriptor(), POLLIN, 0};
  if (poll(&waiting, 1, static_cast<int>(patience.count())) != 1) return std::nullopt;
  std::string bytes(4096, '\0');
  bytes.resize(socket_.read_some(bytes));
  return bytes;
}

}  // namespace fief::test
