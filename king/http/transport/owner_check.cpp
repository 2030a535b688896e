#include "king/http/transport/owner_check.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/error.hpp"

namespace fief::http {
namespace {

// In every network namespace. A socket that is bound to the device is found only under it.
constexpr uint32_t loopback_index = 1;

template <typename Payload>
struct Message {
  nlmsghdr header;
  Payload payload;
};

}  // namespace

OwnerCheck::OwnerCheck()
    : diagnostics_(File::adopt(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG),
                               "the system's table of sockets")) {
  if (!diagnostics_.is_open()) {
    throw_system_error("cannot keep HTTP to this user; give -b 127.0.0.1 to serve every user");
  }
}

// See sock_diag(7). The reply is queued before `send` returns.
bool OwnerCheck::passes(int descriptor) const {
  sockaddr_in ours{};
  sockaddr_in theirs{};
  socklen_t size = sizeof ours;
  getsockname(descriptor, reinterpret_cast<sockaddr*>(&ours), &size);
  getpeername(descriptor, reinterpret_cast<sockaddr*>(&theirs), &size);

  Message<inet_diag_req_v2> question{};
  question.header = {sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0};
  question.payload.sdiag_family = AF_INET;
  question.payload.sdiag_protocol = IPPROTO_TCP;
  question.payload.id = {theirs.sin_port,          ours.sin_port,
                         {theirs.sin_addr.s_addr}, {ours.sin_addr.s_addr},
                         loopback_index,           {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
  Message<inet_diag_msg> reply{};
  send(diagnostics_.descriptor(), &question, sizeof question, 0);
  recv(diagnostics_.descriptor(), &reply, sizeof reply, MSG_DONTWAIT);
  // Where there is no such connection, a socket that listens on its port is given instead.
  if (reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
      reply.payload.id.idiag_dport != ours.sin_port) {
    return false;
  }
  // A socket that has been closed has no inode and no owner, and nobody can read from it.
  const uid_t user = reply.payload.idiag_uid;
  return reply.payload.idiag_inode == 0 || user == geteuid() || user == 0;
}

}  // namespace fief::http
