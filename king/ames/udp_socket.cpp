#include "king/ames/udp_socket.hpp"

#include <netinet/in.h>

#include <utility>

namespace fief {
namespace {

sockaddr_in to_system(Address address) {
  return {AF_INET, htons(address.port), {htonl(address.ip)}, {}};
}

Address from_system(const sockaddr_in& address) {
  return {ntohl(address.sin_addr.s_addr), ntohs(address.sin_port)};
}

}  // namespace

UdpSocket::UdpSocket(Loop& loop, OnDatagram on_datagram) : udp_({std::move(on_datagram)}) {
  uv_udp_init(loop.get(), udp_.raw());
}

int UdpSocket::bind(uint16_t port) {
  sockaddr_in address = to_system({loopback_ip, port});
  const int status = uv_udp_bind(udp_.raw(), reinterpret_cast<sockaddr*>(&address), 0);
  if (status < 0) return status;
  int size = sizeof address;
  uv_udp_getsockname(udp_.raw(), reinterpret_cast<sockaddr*>(&address), &size);
  address_ = from_system(address);
  // Room for a peer's whole window, as far as the system allows.
  int buffer_bytes = 2 << 20;
  return uv_recv_buffer_size(udp_.base(), &buffer_bytes);
}

void UdpSocket::start_reading() {
  const auto lend = [](uv_handle_t* raw, size_t /*size*/, uv_buf_t* buffer) {
    Udp::enter(raw, [&](Reader& reader) {
      *buffer = {reader.buffer.data(), reader.buffer.size()};
    });
  };
  const auto deliver = [](uv_udp_t* raw, ssize_t size, const uv_buf_t* buffer,
                          const sockaddr* source, unsigned flags) {
    if (size <= 0 || (flags & UV_UDP_PARTIAL) != 0) return;
    Udp::enter(raw, [&](Reader& reader) {
      reader.on_datagram({buffer->base, static_cast<size_t>(size)},
                         from_system(*reinterpret_cast<const sockaddr_in*>(source)));
    });
  };
  check_uv(uv_udp_recv_start(udp_.raw(), lend, deliver), "cannot read from the Ames port");
}

void UdpSocket::send(Address destination, std::string_view bytes) {
  if (destination.ip >> 24 != loopback_ip >> 24) return;
  const sockaddr_in address = to_system(destination);
  const uv_buf_t buffer{const_cast<char*>(bytes.data()), bytes.size()};
  uv_udp_try_send(udp_.raw(), &buffer, 1, reinterpret_cast<const sockaddr*>(&address));
}

}  // namespace fief
