// Zuse's hashes and key derivations: Keccak, RIPEMD-160, BLAKE2b, PBKDF2 and scrypt.

#include <botan/hash.h>
#include <botan/pbkdf.h>
#include <sodium.h>

#include <array>

#include "common/error.hpp"
#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"
#include "serf/jets/kept.hpp"

namespace fief::jets {
namespace {

constexpr size_t max_hash_bytes = 64;

Noun digest(Heap& heap, Botan::HashFunction& function, uint64_t length, Noun text, Order order) {
  function.clear();
  stream_bytes(heap, text, length, order,
               [&](const uint8_t* bytes, size_t count) { function.update(bytes, count); });
  std::array<uint8_t, max_hash_bytes> hash;
  function.final(hash.data());
  return from_big_endian(heap, std::span(hash).first(function.output_length()));
}

// With the original padding, which is not SHA-3's.
template <int bits>
void add_keccak(JetList& jets) {
  jets.add("one/two/tri/qua/pen/hex/kecc/k" + std::to_string(bits), two_arguments, "[5 'abc']",
           [](Heap& heap, Count length, Atom text) {
             static auto& keccak = keep(
                 Botan::HashFunction::create_or_throw("Keccak-1600(" + std::to_string(bits) + ")"));
             return digest(heap, keccak, length.value, text, Order::low_first);
           });
}

Noun blake2b(Heap& heap, uint64_t length, Noun text, const Bytes& key, size_t hash_length) {
  crypto_generichash_blake2b_state state;
  crypto_generichash_blake2b_init(&state, key.data(), key.size(), hash_length);
  stream_bytes(heap, text, length, Order::high_first, [&](const uint8_t* bytes, size_t count) {
    crypto_generichash_blake2b_update(&state, bytes, count);
  });
  std::array<uint8_t, max_hash_bytes> hash;
  crypto_generichash_blake2b_final(&state, hash.data(), hash_length);
  return from_big_endian(heap, std::span(hash).first(hash_length));
}

Noun pbkdf2(Heap& heap, const PaddedBytes& password, const PaddedBytes& salt, uint64_t rounds,
            uint64_t length) {
  static auto& function = keep(Botan::PBKDF::create_or_throw("PBKDF2(SHA-256)"));
  // HMAC hashes a key that is longer than a block, and Botan refuses a very long one.
  std::string phrase(password.view().substr(0, 64));
  if (password.size() > phrase.size()) {
    phrase.resize(crypto_hash_sha256_BYTES);
    crypto_hash_sha256(reinterpret_cast<uint8_t*>(phrase.data()), password.data(), password.size());
  }
  return make_bytes(heap, length, [&](std::span<uint8_t> key) {
    function.pbkdf_iterations(key.data(), key.size(), phrase, salt.data(), salt.size(), rounds);
  });
}

void add_key_derivation(JetList& jets) {
  // The Hoon's limit on the size of a key, and on scrypt's memory.
  static constexpr uint64_t max_bytes = uint64_t{1} << 30;
  // The libraries cannot be interrupted, so work of more than some seconds is left to the Nock.
  static constexpr uint64_t max_blocks = uint64_t{1} << 25;

  jets.add(
      "one/two/tri/qua/pen/hex/scr/pbl", {12, 26, 54, 110, 222, 223},
      "['word' 4 'salt' 5 1 7] ['word' 3 'salt' 4 3 40]",
      [](Heap& heap, Atom word, Count word_length, Atom salt, Count salt_length, Count rounds,
         Count length) -> JetResult {
        if (rounds.value == 0 ||
            (Wide{rounds.value} + salt_length.value / 64) * (length.value / 32 + 1) > max_blocks ||
            length.value == 0 ||
            std::max({word_length.value, salt_length.value, length.value}) > max_bytes) {
          return JetResult::decline();
        }
        return pbkdf2(heap, PaddedBytes(heap, word, word_length.value),
                      PaddedBytes(heap, salt, salt_length.value), rounds.value, length.value);
      });

  jets.add("one/two/tri/qua/pen/hex/scr/hsl", {12, 26, 54, 110, 222, 446, 894, 895},
           "['word' 4 'salt' 5 2 1 1 7]",
           [](Heap& heap, Atom word, Count word_length, Atom salt, Count salt_length, Count cost,
              Count width, Count lanes, Count length) -> JetResult {
             if (std::max({word_length.value, salt_length.value, length.value, cost.value,
                           width.value, lanes.value}) > max_bytes ||
                 width.value * (cost.value + lanes.value - 1) > max_bytes / 128 ||
                 Wide{cost.value} * width.value * lanes.value > max_blocks || length.value == 0) {
               return JetResult::decline();
             }
             const PaddedBytes password(heap, word, word_length.value);
             const PaddedBytes salting(heap, salt, salt_length.value);
             heap.need_room(2 * length.value + 128 * width.value * (cost.value + lanes.value));
             Bytes key(length.value);
             if (crypto_pwhash_scryptsalsa208sha256_ll(
                     password.data(), password.size(), salting.data(), salting.size(), cost.value,
                     width.value, lanes.value, key.data(), key.size()) != 0) {
               return JetResult::decline();
             }
             return from_bytes(heap, key);
           });
}

}  // namespace

void add_digests(JetList& jets) {
  // Until then, libsodium uses its portable code for BLAKE2b, scrypt and X25519.
  ensure(sodium_init() >= 0, "libsodium cannot start");
  add_keccak<224>(jets);
  add_keccak<256>(jets);
  add_keccak<384>(jets);
  add_keccak<512>(jets);
  add_key_derivation(jets);

  jets.add("one/two/tri/qua/pen/hex/ripemd/ripemd160", two_arguments, "[5 'abc']",
           [](Heap& heap, Count length, Atom text) -> JetResult {
             if (byte_count(text) > length.value) return JetResult::decline();
             static auto& ripemd = keep(Botan::HashFunction::create_or_throw("RIPEMD-160"));
             return digest(heap, ripemd, length.value, text, Order::high_first);
           });

  Jet& blake = jets.add(
      "one/two/tri/qua/pen/hex/blake/blake2b", {24, 25, 52, 53, 27},
      "[5 'abc' 0 0 32] [2 'abc' 4 'key' 7]",
      [](Heap& heap, Count length, Atom text, Count key_length, Atom key, Count hash_length) {
        return blake2b(heap, length.value, text,
                       big_endian(heap, key, std::min<uint64_t>(key_length.value, max_hash_bytes)),
                       std::clamp<uint64_t>(hash_length.value, 1, max_hash_bytes));
      });
  blake.is_costly = true;
  blake.departure = "the text is a whole number of blocks";
}

}  // namespace fief::jets
