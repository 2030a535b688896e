// Ed25519 keys, points, signatures and key exchange. Each jet has a probe that the Hoon refuses at
// once (an oversized key, or 2, which is not on the curve), and a valid one, which the Hoon may be
// too slow to finish.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <sodium.h>

#include <array>
#include <memory>

#include "common/error.hpp"
#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"
#include "serf/jets/numbers.hpp"

namespace fief::jets {
namespace {

using Key = std::array<uint8_t, 32>;
// A secret key, a signature or a hash.
using Pair = std::array<uint8_t, 64>;

template <typename Bytes>
std::optional<Bytes> to_bytes(Noun atom) {
  Bytes bytes{};
  const AtomView view(atom);
  if (view.bytes().size() > bytes.size()) return std::nullopt;
  std::ranges::copy(view.bytes(), bytes.begin());
  return bytes;
}

Key reduce(std::span<const uint8_t> number) {
  Pair wide{};
  std::ranges::copy(number, wide.begin());
  Key scalar;
  crypto_core_ed25519_scalar_reduce(scalar.data(), wide.data());
  return scalar;
}

Pair sha512(std::initializer_list<std::span<const uint8_t>> parts) {
  SHA512_CTX state;
  SHA512_Init(&state);
  for (const auto part : parts) SHA512_Update(&state, part.data(), part.size());
  Pair hash;
  SHA512_Final(hash.data(), &state);
  return hash;
}

Key times_base(const Key& scalar) {
  Key point;
  // It fails only to report that the point, which it still gives, is the identity.
  std::ignore = crypto_scalarmult_ed25519_base_noclamp(point.data(), scalar.data());
  return point;
}

struct Keys {
  Key point;
  Pair secret;  // A scalar, then the prefix for nonces.

  [[nodiscard]] std::span<const uint8_t> scalar() const { return std::span(secret).first(32); }
  [[nodiscard]] std::span<const uint8_t> prefix() const { return std::span(secret).last(32); }
};

std::optional<Keys> from_seed(Noun seed) {
  const std::optional<Key> bytes = to_bytes<Key>(seed);
  if (!bytes) return std::nullopt;
  Keys keys{{}, sha512({*bytes})};
  keys.secret[0] &= 0xf8;
  keys.secret[31] = (keys.secret[31] & 0x3f) | 0x40;
  keys.point = times_base(reduce(keys.scalar()));
  return keys;
}

std::optional<Keys> from_parts(Noun point, Noun secret) {
  const std::optional<Key> point_bytes = to_bytes<Key>(point);
  const std::optional<Pair> secret_bytes = to_bytes<Pair>(secret);
  if (!point_bytes || !secret_bytes) return std::nullopt;
  return Keys{*point_bytes, *secret_bytes};
}

JetResult sign(Heap& heap, uint64_t length, Noun message, const std::optional<Keys>& keys) {
  if (!keys) return JetResult::crash();
  const PaddedBytes bytes(heap, message, length);
  const std::span text(bytes.data(), bytes.size());
  const Key nonce = reduce(sha512({keys->prefix(), text}));
  const Key commitment = times_base(nonce);
  const Key challenge = reduce(sha512({commitment, keys->point, text}));
  Key product;
  crypto_core_ed25519_scalar_mul(product.data(), challenge.data(), reduce(keys->scalar()).data());
  Pair signature;
  std::ranges::copy(commitment, signature.begin());
  crypto_core_ed25519_scalar_add(&signature[32], product.data(), nonce.data());
  return from_bytes(heap, signature);
}

const mpz_class& prime() {
  static const mpz_class made = (mpz_class(1) << 255) - 19;
  return made;
}

// A point is written as its y, under one bit that says whether its x is odd.
mpz_class y_of(std::span<const uint8_t, 32> point) {
  mpz_class y;
  mpz_import(y.get_mpz_t(), point.size(), -1, 1, 0, 0, point.data());
  mpz_clrbit(y.get_mpz_t(), 255);
  return y;
}

// Whether its order divides 8, or its y is not reduced. The curve is y^2 - x^2 = 1 + d x^2 y^2,
// where d = -121665/121666, and the points of order 8 are those with x^2 = -y^2.
bool is_degenerate(std::span<const uint8_t, 32> point) {
  const mpz_class y = y_of(point);
  const mpz_class square = y * y % prime();
  return y >= prime() || square <= 1 ||
         (121665 * square * square - 121666 * (2 * square - 1)) % prime() == 0;
}

// Ships accept degenerate points, as OpenSSL does and the faster libsodium does not. They also
// accept an unreduced scalar below 2^253.
Noun verify(Heap& heap, Noun signature_atom, uint64_t length, Noun message, Noun point_atom) {
  std::optional<Pair> signature = to_bytes<Pair>(signature_atom);
  const std::optional<Key> point = to_bytes<Key>(point_atom);
  if (!signature || !point || signature->back() >= 0x20) return Noun::loobean(false);
  const std::span<uint8_t> scalar = std::span(*signature).last(32);
  std::ranges::copy(reduce(scalar), scalar.begin());

  const PaddedBytes text(heap, message, length);
  if (!is_degenerate(*point) && !is_degenerate(std::span(*signature).first<32>())) {
    return Noun::loobean(crypto_sign_ed25519_verify_detached(signature->data(), text.data(),
                                                             text.size(), point->data()) == 0);
  }
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, point->data(), point->size()),
      EVP_PKEY_free);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  ensure(key && context &&
             EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1,
         "OpenSSL cannot check Ed25519 signatures");
  return Noun::loobean(EVP_DigestVerify(context.get(), signature->data(), signature->size(),
                                        text.data(), text.size()) == 1);
}

// X25519 with the peer's point moved to the Montgomery curve, as u = (1 + y) / (1 - y). Ships do
// not check the point, so libsodium's conversion, which does, will not serve.
JetResult shared_secret(Heap& heap, Noun peer, const std::optional<Keys>& own) {
  if (!own || byte_count(peer) > sizeof(Key)) return JetResult::crash();
  const mpz_class y = to_integer(slice(heap, peer, 0, 255));
  mpz_class inverse = 1 - y;
  if (mpz_invert(inverse.get_mpz_t(), inverse.get_mpz_t(), prime().get_mpz_t()) == 0) return Noun{};
  const PaddedBytes u(heap, from_integer(heap, (1 + y) * inverse % prime()), sizeof(Key));
  Key secret;
  // It refuses the points of small order, which all give 0.
  if (crypto_scalarmult(secret.data(), own->secret.data(), u.data()) != 0) return Noun{};
  return from_bytes(heap, secret);
}

struct Point : Key {
  static bool fits(Noun noun) { return noun.is_atom() && byte_count(noun) <= sizeof(Key); }
  explicit Point(Noun atom) : Key(to_bytes<Key>(atom).value()) {}
};

struct Scalar : Key {
  static bool fits(Noun noun) { return noun.is_atom() && byte_count(noun) <= sizeof(Pair); }
  explicit Scalar(Noun atom) : Key(reduce(to_bytes<Pair>(atom).value())) {}
};

JetResult sum(Heap& heap, const Key& a, const Key& b) {
  Key point;
  if (crypto_core_ed25519_add(point.data(), a.data(), b.data()) != 0) return JetResult::crash();
  return from_bytes(heap, point);
}

constexpr Key identity = {1};

// Adds a multiple of `base` to `start`. Declines a base outside the group of prime order, where
// kernels differ on whether to reduce the scalar, and crashes on one that is off the curve.
JetResult add_multiple(Heap& heap, const Key& start, const Scalar& scalar, const Point& base) {
  Key point;
  if (crypto_scalarmult_ed25519_noclamp(point.data(), scalar.data(), base.data()) == 0) {
    return start == identity ? from_bytes(heap, point) : sum(heap, start, point);
  }
  return sum(heap, base, base).kind == JetResult::Kind::crash ? JetResult::crash()
                                                              : JetResult::decline();
}

// There is a point at y if x^2 = (y^2 - 1) / (d y^2 + 1) has a root, which need not be found.
JetResult negate(Heap& heap, Key point) {
  const mpz_class y = y_of(point);
  const mpz_class square = y * y % prime();
  const mpz_class like_x_squared = 121666 * (square - 1) * (121666 - 121665 * square) % prime();
  const int has_root = mpz_legendre(like_x_squared.get_mpz_t(), prime().get_mpz_t());
  if (has_root < 0) return JetResult::crash();
  point.back() = has_root == 0 ? point.back() & 0x7f : point.back() ^ 0x80;
  return from_bytes(heap, point);
}

}  // namespace

void add_ed25519(JetList& jets) {
  const auto add = [&jets](const std::string& name, Axes axes, const std::string& probes,
                           auto body) -> Jet& {
    Jet& jet = jets.add("one/two/tri/qua/pen/hex/coed/ed/" + name, axes, probes, body);
    jet.is_costly = true;
    return jet;
  };
  const std::string oversized = "'" + std::string(sizeof(Pair) + 1, 'a') + "'";
  // Probes with these arguments, and then a good key or an oversized one.
  const auto keyed = [&oversized](const std::string& first) {
    return "[" + first + " 7] [" + first + " " + oversized + "]";
  };
  // The public key of the seed 7, and its signature of 'abc'.
  const std::string key =
      "34804591973124617498858403915480461027353086822251904420926902256832544242338";
  const std::string signature =
      "18681646340612883042620880325597342578732900008573077083741488256974247504234"
      "5675635930758226749608974879909557216985363128356520617264073687257197170319";

  add("puck", one_argument, "7 " + oversized, [](Heap& heap, Atom seed) -> JetResult {
    const std::optional<Keys> keys = from_seed(seed);
    return keys ? from_bytes(heap, keys->point) : JetResult::crash();
  });
  add("luck", one_argument, "7 " + oversized, [](Heap& heap, Atom seed) -> JetResult {
    const std::optional<Keys> keys = from_seed(seed);
    if (!keys) return JetResult::crash();
    return heap.cell(from_bytes(heap, keys->point), from_bytes(heap, keys->secret));
  });

  add("point-neg", one_argument, "2 " + key, [](Heap& heap, Point a) { return negate(heap, a); });
  add("point-add", two_arguments, "[2 2] [1 " + key + "]",
      [](Heap& heap, Point a, Point b) { return sum(heap, a, b); });
  add("scalarmult-base", one_argument, "[1 1] 1", [](Heap& heap, Any a) -> JetResult {
    if (a.is_cell()) return JetResult::crash();
    return Scalar::fits(a) ? from_bytes(heap, times_base(Scalar(a))) : JetResult::decline();
  });
  add("scalarmult", two_arguments, "[1 2] [1 " + key + "]",
      [](Heap& heap, Scalar a, Point point) { return add_multiple(heap, identity, a, point); });
  add("add-scalarmult-scalarmult-base", three_arguments, "[1 2 1] [1 " + key + " 1]",
      [](Heap& heap, Scalar a, Point point, Scalar b) {
        return add_multiple(heap, times_base(b), a, point);
      });
  add("add-double-scalarmult", {12, 26, 54, 55}, "[1 2 1 2] [1 " + key + " 1 " + key + "]",
      [](Heap& heap, Scalar a, Point a_point, Scalar b, Point b_point) {
        const JetResult first = add_multiple(heap, identity, a, a_point);
        if (first.kind != JetResult::Kind::product) return first;
        return add_multiple(heap, Point(first.noun), b, b_point);
      });

  add("shar", two_arguments, keyed("9"), [](Heap& heap, Atom peer, Atom seed) {
    return shared_secret(heap, peer, from_seed(seed));
  }).departure = "the key has its sign bit set or is too long, in zuse 417";
  add("slar", two_arguments, keyed("9"), [](Heap& heap, Atom peer, Atom secret) {
    return shared_secret(heap, peer, from_parts({}, secret));
  });

  add("sign", two_arguments, keyed("1"), [](Heap& heap, Atom text, Atom seed) {
    return sign(heap, byte_count(text), text, from_seed(seed));
  });
  add("sign-raw", three_arguments, keyed("1 1"),
      [](Heap& heap, Atom text, Atom point, Atom secret) {
        return sign(heap, byte_count(text), text, from_parts(point, secret));
      });
  add("sign-octs", {24, 25, 13}, keyed("1 1"), [](Heap& heap, Count length, Atom text, Atom seed) {
    return sign(heap, length.value, text, from_seed(seed));
  });
  add("sign-octs-raw", {24, 25, 26, 27}, keyed("1 1 1"),
      [](Heap& heap, Count length, Atom text, Atom point, Atom secret) {
        return sign(heap, length.value, text, from_parts(point, secret));
      });

  add("veri", three_arguments, "[" + oversized + " 1 1] [" + signature + " 'abc' " + key + "]",
      [](Heap& heap, Atom signature, Atom text, Atom point) {
        return verify(heap, signature, byte_count(text), text, point);
      })
      .departure = "the signature or the key is not of full length, in zuse 417";
  add("veri-octs", {12, 52, 53, 27},
      "[" + oversized + " 1 1 1] [" + signature + " 3 'abc' " + key + "]",
      [](Heap& heap, Atom signature, Count length, Atom text, Atom point) {
        return verify(heap, signature, length.value, text, point);
      });
}

}  // namespace fief::jets
