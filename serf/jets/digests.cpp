// Zuse's hashes and key derivations: Keccak, RIPEMD-160, BLAKE2b, PBKDF2 and scrypt.

// OpenSSL's newer interface lacks RIPEMD-160 in some releases.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/evp.h>
#include <openssl/ripemd.h>
#include <sodium.h>

#include <array>
#include <cstring>
#include <functional>
#include <utility>

#include "common/error.hpp"
#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"

namespace fief::jets {
namespace {

using Lanes = std::array<uint64_t, 25>;  // Five rows of five.

constexpr auto round_constants = [] {
  std::array<uint64_t, 24> constants{};
  uint8_t feedback = 1;
  for (uint64_t& constant : constants) {
    for (int bit = 0; bit < 7; ++bit) {
      constant |= uint64_t{feedback & 1U} << ((1 << bit) - 1);
      feedback = feedback << 1 ^ (feedback >> 7) * 0x71;
    }
  }
  return constants;
}();

// Keccak-f[1600], as in FIPS 202. OpenSSL 3.0 has it only with SHA-3's padding. Unrolled, the loops
// have constant indexes and run over ten times as fast.
void permute(Lanes& lanes) {
  for (const uint64_t constant : round_constants) {
    std::array<uint64_t, 5> parity{};
#pragma GCC unroll 25
    for (size_t i = 0; i < 25; ++i) parity[i % 5] ^= lanes[i];
    Lanes moved;
#pragma GCC unroll 25
    for (int step = 0, x = 0, y = 0; step < 25; ++step) {
      const uint64_t lane =
          lanes[x + 5 * y] ^ parity[(x + 4) % 5] ^ std::rotl(parity[(x + 1) % 5], 1);
      x = std::exchange(y, (2 * x + 3 * y) % 5);
      moved[x + 5 * y] = std::rotl(lane, step * (step + 1) / 2);
      if (step == 0) x = 1;
    }
#pragma GCC unroll 25
    for (size_t i = 0; i < 25; ++i) {
      const size_t row = i - i % 5;
      lanes[i] = moved[i] ^ (~moved[row + (i + 1) % 5] & moved[row + (i + 2) % 5]);
    }
    lanes[0] ^= constant;
  }
}

template <size_t hash_bytes>
void add_keccak(JetList& jets) {
  jets.add("one/two/tri/qua/pen/hex/kecc/k" + std::to_string(8 * hash_bytes), two_arguments,
           "[5 'abc']", [](Heap& heap, Count length, Atom text) {
             constexpr size_t rate = sizeof(Lanes) - 2 * hash_bytes;
             Lanes lanes{};
             auto* state = reinterpret_cast<uint8_t*>(lanes.data());
             const PaddedBytes bytes(text, length.value);
             const uint8_t* next = bytes.data();
             for (size_t blocks = bytes.size() / rate; blocks > 0; --blocks, next += rate) {
               for (size_t i = 0; i < rate / 8; ++i) {
                 uint64_t lane = 0;
                 std::memcpy(&lane, next + 8 * i, sizeof lane);
                 lanes[i] ^= lane;
               }
               permute(lanes);
             }
             std::transform(next, next + bytes.size() % rate, state, state, std::bit_xor<>());
             state[bytes.size() % rate] ^= 0x01;
             state[rate - 1] ^= 0x80;
             permute(lanes);
             return from_big_endian(heap, {state, hash_bytes});
           });
}

void add_key_derivation(JetList& jets) {
  // The Hoon's limit on the size of a key, and on scrypt's memory.
  static constexpr uint64_t max_bytes = uint64_t{1} << 30;

  jets.add("one/two/tri/qua/pen/hex/scr/pbl", {12, 26, 54, 110, 222, 223},
           "['word' 4 'salt' 5 1 7] ['word' 3 'salt' 4 3 40]",
           [](Heap& heap, Atom word, Count word_length, Atom salt, Count salt_length, Count rounds,
              Count length) -> JetResult {
             if (rounds.value == 0 || rounds.value > max_bytes / 4 || length.value == 0 ||
                 std::max({word_length.value, salt_length.value, length.value}) > max_bytes) {
               return JetResult::decline();
             }
             const PaddedBytes password(word, word_length.value);
             const PaddedBytes salting(salt, salt_length.value);
             Bytes key(length.value);
             if (PKCS5_PBKDF2_HMAC(password.view().data(), static_cast<int>(password.size()),
                                   salting.data(), static_cast<int>(salting.size()),
                                   static_cast<int>(rounds.value), EVP_sha256(),
                                   static_cast<int>(key.size()), key.data()) == 0) {
               return JetResult::decline();
             }
             return from_bytes(heap, key);
           });

  jets.add(
      "one/two/tri/qua/pen/hex/scr/hsl", {12, 26, 54, 110, 222, 446, 894, 895},
      "['word' 4 'salt' 5 2 1 1 7]",
      [](Heap& heap, Atom word, Count word_length, Atom salt, Count salt_length, Count cost,
         Count width, Count lanes, Count length) -> JetResult {
        if (std::max({word_length.value, salt_length.value, length.value, cost.value, width.value,
                      lanes.value}) > max_bytes ||
            width.value * (cost.value + lanes.value - 1) > max_bytes / 128 || length.value == 0) {
          return JetResult::decline();
        }
        const PaddedBytes password(word, word_length.value);
        const PaddedBytes salting(salt, salt_length.value);
        Bytes key(length.value);
        if (crypto_pwhash_scryptsalsa208sha256_ll(password.data(), password.size(), salting.data(),
                                                  salting.size(), cost.value, width.value,
                                                  lanes.value, key.data(), key.size()) != 0) {
          return JetResult::decline();
        }
        return from_bytes(heap, key);
      });
}

}  // namespace

void add_digests(JetList& jets) {
  // Until then, libsodium uses its portable code for BLAKE2b, scrypt and X25519.
  ensure(sodium_init() >= 0, "libsodium cannot start");
  add_keccak<28>(jets);
  add_keccak<32>(jets);
  add_keccak<48>(jets);
  add_keccak<64>(jets);
  add_key_derivation(jets);

  jets.add("one/two/tri/qua/pen/hex/ripemd/ripemd160", two_arguments, "[5 'abc']",
           [](Heap& heap, Count length, Atom text) -> JetResult {
             if (byte_count(text) > length.value) return JetResult::decline();
             const Bytes bytes = big_endian(text, length.value);
             Bytes hash(RIPEMD160_DIGEST_LENGTH);
             RIPEMD160(bytes.data(), bytes.size(), hash.data());
             return from_big_endian(heap, hash);
           });

  jets.add("one/two/tri/qua/pen/hex/blake/blake2b", {24, 25, 52, 53, 27},
           "[5 'abc' 0 0 32] [2 'abc' 4 'key' 7]",
           [](Heap& heap, Count length, Atom text, Count key_length, Atom key, Count hash_length) {
             constexpr uint64_t most = crypto_generichash_blake2b_BYTES_MAX;
             const Bytes bytes = big_endian(text, length.value);
             const Bytes key_bytes = big_endian(key, std::min(key_length.value, most));
             Bytes hash(std::clamp<uint64_t>(hash_length.value, 1, most));
             crypto_generichash_blake2b(hash.data(), hash.size(), bytes.data(), bytes.size(),
                                        key_bytes.data(), key_bytes.size());
             return from_big_endian(heap, hash);
           })
      .is_costly = true;
}

}  // namespace fief::jets
