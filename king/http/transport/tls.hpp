// The server's side of TLS, from bytes to bytes. OpenSSL does the work, and touches no socket.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ssl_ctx_st;
struct ssl_st;

namespace fief::http {

class Certificate {
 public:
  // Both are PEM, and the chain has the leaf first. Throws Error if they are not a pair.
  Certificate(std::string_view key, std::string_view chain);

 private:
  friend class TlsSession;
  std::shared_ptr<ssl_ctx_st> context_;
};

// Each call may leave bytes for the client, which `take_output` gives.
class TlsSession {
 public:
  enum class State { open, ended, failed };

  explicit TlsSession(const Certificate& certificate);

  // Adds to `plain` what these bytes from the client say.
  State receive(std::string_view bytes, std::string& plain);
  void send(std::string_view plain);
  void close();

  [[nodiscard]] bool has_output() const;
  void take_output(std::string& out);

 private:
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
};

}  // namespace fief::http
