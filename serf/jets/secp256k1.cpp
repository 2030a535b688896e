// ECDSA and Schnorr signatures on secp256k1. Each jet has a probe that the Hoon refuses at once,
// and a valid one, which the Hoon may be too slow to finish.
#include <botan/hmac_drbg.h>
#include <secp256k1_recovery.h>
#include <secp256k1_schnorrsig.h>

#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"
#include "serf/jets/kept.hpp"

namespace fief::jets {
namespace {

constexpr size_t number_bytes = 32;
using Number = std::array<uint8_t, number_bytes>;
using Pair = std::array<uint8_t, 2 * number_bytes>;

const secp256k1_context* context() {
  static const secp256k1_context* const made = secp256k1_context_create(SECP256K1_CONTEXT_NONE);
  return made;
}

bool fits(Noun atom) { return byte_count(atom) <= number_bytes; }
Number number(Noun atom) { return big_endian<number_bytes>(atom); }

// Above 0, and below the order of the curve.
bool is_scalar(Noun atom) {
  return fits(atom) && secp256k1_ec_seckey_verify(context(), number(atom).data()) == 1;
}

// The library reduces a hash by the order of the curve, and the Hoon does not.
bool is_reduced(Noun hash) { return hash.is_zero() || is_scalar(hash); }

Noun pair_of_numbers(Heap& heap, std::span<const uint8_t> bytes) {
  return heap.cell(from_big_endian(heap, bytes.first(number_bytes)),
                   from_big_endian(heap, bytes.last(number_bytes)));
}

// RFC 6979, in the form that libsecp256k1 calls. Its own has no use of the processor's SHA-256.
int make_nonce(uint8_t* nonce, const uint8_t* hash, const uint8_t* key, const uint8_t* /*scheme*/,
               void* /*extra*/, unsigned attempt) {
  static auto& generator = keep(std::make_unique<Botan::HMAC_DRBG>("SHA-256"));
  Pair seed;
  std::copy_n(hash, number_bytes, std::copy_n(key, number_bytes, seed.begin()));
  generator.initialize_with(seed.data(), seed.size());
  for (unsigned i = 0; i <= attempt; ++i) generator.randomize(nonce, number_bytes);
  return 1;
}

JetResult nonce(Heap& heap, Noun hash, Noun key) {
  if (!fits(hash) || !is_scalar(key)) return JetResult::crash();
  if (!is_reduced(hash)) return JetResult::decline();
  Number bytes;
  make_nonce(bytes.data(), number(hash).data(), number(key).data(), nullptr, nullptr, 0);
  return from_big_endian(heap, bytes);
}

JetResult sign(Heap& heap, Noun hash, Noun key) {
  if (!fits(hash) || !is_scalar(key)) return JetResult::crash();
  secp256k1_ecdsa_recoverable_signature signature;
  if (!is_reduced(hash) ||
      secp256k1_ecdsa_sign_recoverable(context(), &signature, number(hash).data(),
                                       number(key).data(), make_nonce, nullptr) == 0) {
    return JetResult::decline();
  }
  Pair bytes;
  int hint = 0;
  secp256k1_ecdsa_recoverable_signature_serialize_compact(context(), bytes.data(), &hint,
                                                          &signature);
  return heap.tuple(hint, pair_of_numbers(heap, bytes));
}

JetResult recover(Heap& heap, Noun hash, uint64_t hint, Noun r, Noun s) {
  if (hint > 3 || !fits(hash) || !is_scalar(r) || !is_scalar(s)) return JetResult::crash();
  if (!is_reduced(hash)) return JetResult::decline();
  std::array<uint8_t, 1 + sizeof(Pair)> bytes{};
  std::ranges::copy(number(s), std::ranges::copy(number(r), bytes.begin()).out);
  secp256k1_ecdsa_recoverable_signature signature;
  secp256k1_pubkey point;
  if (secp256k1_ecdsa_recoverable_signature_parse_compact(context(), &signature, bytes.data(),
                                                          static_cast<int>(hint)) == 0 ||
      secp256k1_ecdsa_recover(context(), &point, &signature, number(hash).data()) == 0) {
    return JetResult::crash();
  }
  // A tag, then both coordinates.
  size_t size = bytes.size();
  secp256k1_ec_pubkey_serialize(context(), bytes.data(), &size, &point, SECP256K1_EC_UNCOMPRESSED);
  return pair_of_numbers(heap, std::span(bytes).subspan(1));
}

JetResult schnorr_sign(Heap& heap, Noun key, Noun message, Noun entropy) {
  secp256k1_keypair keys;
  Pair signature;
  if (!fits(key) || !fits(message) || !fits(entropy) ||
      secp256k1_keypair_create(context(), &keys, number(key).data()) == 0 ||
      secp256k1_schnorrsig_sign32(context(), signature.data(), number(message).data(), &keys,
                                  number(entropy).data()) == 0) {
    return JetResult::crash();
  }
  return from_big_endian(heap, signature);
}

JetResult schnorr_verify(Noun key, Noun message, Noun signature) {
  if (!fits(key) || !fits(message) || byte_count(signature) > 2 * number_bytes) {
    return JetResult::crash();
  }
  secp256k1_xonly_pubkey point;
  return Noun::loobean(
      secp256k1_xonly_pubkey_parse(context(), &point, number(key).data()) == 1 &&
      secp256k1_schnorrsig_verify(context(), big_endian<sizeof(Pair)>(signature).data(),
                                  number(message).data(), number_bytes, &point) == 1);
}

}  // namespace

void add_secp256k1(JetList& jets) {
  const auto add = [&jets](const std::string& name, Axes axes, std::string_view probes,
                           auto body) -> Jet& {
    Jet& jet = jets.add("one/two/tri/qua/pen/hex/secp/secp256k1/" + name, axes, probes, body);
    jet.is_costly = true;
    return jet;
  };
  add("make", two_arguments, "[1 0] [1 1]", [](Heap& heap, Atom hash, Atom key) {
    return nonce(heap, hash, key);
  }).departure = "an inner hash has a leading zero byte";
  add("sign", two_arguments, "[1 0] [1 1]",
      [](Heap& heap, Atom hash, Atom key) { return sign(heap, hash, key); });
  add("reco", {12, 26, 54, 55}, "[1 4 1 1] [1 0 0 1] [1 0 1 1]",
      [](Heap& heap, Atom hash, Count hint, Atom r, Atom s) {
        return recover(heap, hash, hint.value, r, s);
      });
  add("schnorr/sosi", three_arguments, "[0 1 1] [1 1 1]",
      [](Heap& heap, Atom key, Atom message, Atom entropy) {
        return schnorr_sign(heap, key, message, entropy);
      });
  add("schnorr/sove", three_arguments, "[1 'a message of more than thirty-two bytes' 1] [1 1 1]",
      [](Heap&, Atom key, Atom message, Atom signature) {
        return schnorr_verify(key, message, signature);
      });
}

}  // namespace fief::jets
