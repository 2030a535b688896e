// ECDSA and Schnorr signatures on secp256k1. The Hoon is too slow to probe on valid input, so the
// probes are ones that it refuses at once.
#include <secp256k1_recovery.h>
#include <secp256k1_schnorrsig.h>

#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"

namespace fief::jets {
namespace {

constexpr size_t number_bytes = 32;

const secp256k1_context* context() {
  static const secp256k1_context* const made = secp256k1_context_create(SECP256K1_CONTEXT_NONE);
  return made;
}

bool fits(Noun atom) { return byte_count(atom) <= number_bytes; }
Bytes number(Noun atom) { return big_endian(atom, number_bytes); }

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

// RFC 6979. The Hoon drops a leading zero byte from one key in 256, and ships never have.
JetResult nonce(Heap& heap, Noun hash, Noun key) {
  if (!fits(hash) || !is_scalar(key)) return JetResult::crash();
  Bytes bytes(number_bytes);
  if (!is_reduced(hash) ||
      secp256k1_nonce_function_rfc6979(bytes.data(), number(hash).data(), number(key).data(),
                                       nullptr, nullptr, 0) == 0) {
    return JetResult::decline();
  }
  return from_big_endian(heap, bytes);
}

JetResult sign(Heap& heap, Noun hash, Noun key) {
  if (!fits(hash) || !is_scalar(key)) return JetResult::crash();
  secp256k1_ecdsa_recoverable_signature signature;
  if (!is_reduced(hash) ||
      secp256k1_ecdsa_sign_recoverable(context(), &signature, number(hash).data(),
                                       number(key).data(), nullptr, nullptr) == 0) {
    return JetResult::decline();
  }
  Bytes bytes(2 * number_bytes);
  int hint = 0;
  secp256k1_ecdsa_recoverable_signature_serialize_compact(context(), bytes.data(), &hint,
                                                          &signature);
  return heap.tuple(hint, pair_of_numbers(heap, bytes));
}

JetResult recover(Heap& heap, Noun hash, uint64_t hint, Noun r, Noun s) {
  if (hint > 3 || !fits(hash) || !is_scalar(r) || !is_scalar(s)) return JetResult::crash();
  if (!is_reduced(hash)) return JetResult::decline();
  Bytes bytes = number(r);
  std::ranges::copy(number(s), std::back_inserter(bytes));
  secp256k1_ecdsa_recoverable_signature signature;
  secp256k1_pubkey point;
  if (secp256k1_ecdsa_recoverable_signature_parse_compact(context(), &signature, bytes.data(),
                                                          static_cast<int>(hint)) == 0 ||
      secp256k1_ecdsa_recover(context(), &point, &signature, number(hash).data()) == 0) {
    return JetResult::crash();
  }
  // A tag, then both coordinates.
  size_t size = 1 + 2 * number_bytes;
  bytes.resize(size);
  secp256k1_ec_pubkey_serialize(context(), bytes.data(), &size, &point, SECP256K1_EC_UNCOMPRESSED);
  return pair_of_numbers(heap, std::span(bytes).subspan(1));
}

JetResult schnorr_sign(Heap& heap, Noun key, Noun message, Noun entropy) {
  secp256k1_keypair keys;
  Bytes signature(2 * number_bytes);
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
      secp256k1_schnorrsig_verify(context(), big_endian(signature, 2 * number_bytes).data(),
                                  number(message).data(), number_bytes, &point) == 1);
}

}  // namespace

void add_secp256k1(JetList& jets) {
  const auto add = [&jets](const std::string& name, Axes axes, std::string_view probes, auto body) {
    jets.add("one/two/tri/qua/pen/hex/secp/secp256k1/" + name, axes, probes, body).is_costly = true;
  };
  add("make", two_arguments, "[1 0]",
      [](Heap& heap, Atom hash, Atom key) { return nonce(heap, hash, key); });
  add("sign", two_arguments, "[1 0]",
      [](Heap& heap, Atom hash, Atom key) { return sign(heap, hash, key); });
  add("reco", {12, 26, 54, 55}, "[1 4 1 1] [1 0 0 1]",
      [](Heap& heap, Atom hash, Count hint, Atom r, Atom s) {
        return recover(heap, hash, hint.value, r, s);
      });
  add("schnorr/sosi", three_arguments, "[0 1 1]",
      [](Heap& heap, Atom key, Atom message, Atom entropy) {
        return schnorr_sign(heap, key, message, entropy);
      });
  add("schnorr/sove", three_arguments, "[1 'a message of more than thirty-two bytes' 1]",
      [](Heap&, Atom key, Atom message, Atom signature) {
        return schnorr_verify(key, message, signature);
      });
}

}  // namespace fief::jets
