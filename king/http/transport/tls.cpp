#include "king/http/transport/tls.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <array>

#include "common/error.hpp"

namespace fief::http {
namespace {

template <typename Object, typename Free>
auto owned(Object* object, Free free) {
  return std::unique_ptr<Object, Free>(object, free);
}

auto reader_of(std::string_view text) {
  return owned(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
}

void check(bool has_worked, const std::string& what) {
  if (has_worked) return;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  throw Error(what + ": " + (reason != nullptr ? reason : "OpenSSL gave no reason"));
}

// Without this, OpenSSL would ask at the terminal, and stop the ship while it waits.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*is_writing*/, void* /*data*/) { return -1; }

}  // namespace

Certificate::Certificate(std::string_view key, std::string_view chain)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  check(context != nullptr, "cannot start TLS");
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);  // Tickets need no memory here.

  const auto certificates = reader_of(chain);
  const auto next = [&] {
    return owned(PEM_read_bio_X509(certificates.get(), nullptr, no_passphrase, nullptr), X509_free);
  };
  const auto leaf = next();
  check(leaf && SSL_CTX_use_certificate(context, leaf.get()) == 1, "cannot use the certificate");
  while (const auto issuer = next()) {
    check(SSL_CTX_add1_chain_cert(context, issuer.get()) == 1, "cannot use the chain");
  }
  const auto secret =
      owned(PEM_read_bio_PrivateKey(reader_of(key).get(), nullptr, no_passphrase, nullptr),
            EVP_PKEY_free);
  check(secret && SSL_CTX_use_PrivateKey(context, secret.get()) == 1 &&
            SSL_CTX_check_private_key(context) == 1,
        "cannot use the key");
  ERR_clear_error();
}

TlsSession::TlsSession(const Certificate& certificate)
    : ssl_(SSL_new(certificate.context_.get()), SSL_free) {
  check(ssl_ != nullptr, "cannot start a TLS session");
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_accept_state(ssl_.get());
}

TlsSession::State TlsSession::receive(std::string_view bytes, std::string& plain) {
  ERR_clear_error();
  BIO_write(SSL_get_rbio(ssl_.get()), bytes.data(), static_cast<int>(bytes.size()));
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  size_t size = 0;
  while (SSL_read_ex(ssl_.get(), record.data(), record.size(), &size) == 1) {
    plain.append(record.data(), size);
  }
  const int error = SSL_get_error(ssl_.get(), 0);
  if (error == SSL_ERROR_WANT_READ) return State::open;
  return error == SSL_ERROR_ZERO_RETURN ? State::ended : State::failed;
}

void TlsSession::send(std::string_view plain) {
  size_t size = 0;
  SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &size);
}

void TlsSession::close() { SSL_shutdown(ssl_.get()); }

bool TlsSession::has_output() const { return BIO_ctrl_pending(SSL_get_wbio(ssl_.get())) != 0; }

void TlsSession::take_output(std::string& out) {
  BIO* output = SSL_get_wbio(ssl_.get());
  char* bytes = nullptr;
  const long size = BIO_get_mem_data(output, &bytes);
  out.append(bytes, size);
  static_cast<void>(BIO_reset(output));
}

}  // namespace fief::http
