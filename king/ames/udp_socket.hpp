// A UDP socket that neither hears from nor sends to anywhere but this machine.
#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "king/ames/packet.hpp"
#include "king/loop.hpp"

namespace fief {

inline constexpr uint32_t loopback_ip = 0x7f000001;

class UdpSocket {
 public:
  // The bytes last until the call returns.
  using OnDatagram = std::function<void(std::string_view bytes, Address source)>;

  UdpSocket(Loop& loop, OnDatagram on_datagram);

  // Gives a libuv status, and may be tried again. Port 0 is any.
  [[nodiscard]] int bind(uint16_t port);
  [[nodiscard]] Address address() const { return address_; }

  void start_reading();
  void stop_reading() { uv_udp_recv_stop(udp_.raw()); }
  // What cannot be sent at once is lost, as any datagram may be.
  void send(Address destination, std::string_view bytes);

 private:
  struct Reader {
    OnDatagram on_datagram;
    std::array<char, 2048> buffer{};  // The longest packet has 1,525 bytes.
  };
  using Udp = Handle<uv_udp_t, Reader>;

  Udp udp_;
  Address address_;
};

}  // namespace fief
