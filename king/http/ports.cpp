#include "king/http/ports.hpp"

#include <fmt/core.h>

#include <utility>

#include "common/error.hpp"
#include "king/console.hpp"
#include "king/http/nouns.hpp"

namespace fief::http {
namespace {

constexpr auto loopback = "127.0.0.1";

std::string pem_text(Noun lines) {
  std::string text;
  for (const std::string& line : to_cords(lines)) text += line + "\n";
  return text;
}

File bind_named(const std::string& address, std::optional<uint16_t> port, std::string_view flag) {
  if (!port) return {};
  return bind_port(address, *port, fmt::format("check -b, or give {} another port", flag));
}

}  // namespace

Ports::Ports(const Surroundings& around, const HttpOptions& options, Server& server)
    : console_(around.console),
      server_(server),
      file_(around.pier / ".http.ports"),
      options_(options) {
  close();  // A crash leaves the file behind.
  if (options_.address.empty() || options_.address == "localhost") options_.address = loopback;
  if (options.address.empty()) {
    // The starter kernel has no login, and a fake ship's code is no secret.
    server_.keep_to_owner();
  } else {
    bind_port(options_.address, 0, "give -b an address of this machine");
  }
  if (options.port.value_or(0) != 0 && options.port == options.secure_port) {
    throw Error("--http-port and --https-port are the same; give each a port of its own");
  }
  plain_socket_ = bind_named(options_.address, options.port, "--http-port");
  secure_socket_ = bind_named(options_.address, options.secure_port, "--https-port");
}

void Ports::configure(Noun config) {
  const bool is_behind_proxy = slot(config, 6).value_or(Noun::loobean(false)).is_zero();
  if (plain == 0) {
    if (!options_.port) {
      plain_socket_ = bind_free_port(options_.address, is_behind_proxy ? 8080 : 80, 8080);
    }
    plain = listen(std::move(plain_socket_), "web interface", "http");
    if (options_.has_lens) {
      // Requests are told apart by their port's number, whatever its address.
      uint16_t first = 12321;
      while (first == plain || first == options_.secure_port) ++first;
      File socket = bind_free_port(loopback, first, first + 1);
      if (port_of(socket) == plain || port_of(socket) == options_.secure_port) {
        throw Error("the lens needs a port of its own; give the web interface another");
      }
      lens = listen(std::move(socket), "loopback", "http");
    }
  }
  try {
    configure_tls(slot(config, 2).value_or(Noun()), is_behind_proxy);
  } catch (const Error& error) {
    console_.notice(fmt::format("http: {}; give the ship another certificate", error.what()));
  }
  write_file();
}

// A bad certificate leaves the last good one in use.
void Ports::configure_tls(Noun keys, bool is_behind_proxy) {
  Noun some, key, chain;
  if (!unpack(keys, some, key, chain)) return server_.stop_listening(std::exchange(secure, 0));
  Certificate certificate(pem_text(key), pem_text(chain));
  if (secure == 0) {
    if (!options_.secure_port) {
      secure_socket_ = bind_free_port(options_.address, is_behind_proxy ? 8443 : 443, 8443);
    } else if (!secure_socket_.is_open()) {
      secure_socket_ = bind_named(options_.address, options_.secure_port, "--https-port");
    }
    secure = listen(std::move(secure_socket_), "web interface", "https");
  }
  server_.secure(secure, std::move(certificate));
}

uint16_t Ports::listen(File socket, std::string_view what, std::string_view scheme) {
  const uint16_t port = server_.listen(std::move(socket));
  std::string host = options_.address;
  if (host.find(':') != std::string::npos) host = "[" + host + "]";
  if (host == loopback || what == "loopback") host = "localhost";
  console_.notice(fmt::format("http: {} live on {}://{}:{}", what, scheme, host, port));
  return port;
}

void Ports::write_file() const {
  std::string text;
  if (lens != 0) text += fmt::format("{} insecure loopback\n", lens);
  text += fmt::format("{} insecure public\n", plain);
  if (secure != 0) text += fmt::format("{} secure public\n", secure);
  try {
    write_file_durably(file_, text);
  } catch (const Error& error) {
    console_.notice(fmt::format("http: {}", error.what()));
  }
}

void Ports::close() {
  server_.stop_listening();
  try_remove_tree(file_);
}

}  // namespace fief::http
