// The ChaCha cipher, which Ames uses with eight rounds.
#include <botan/stream_cipher.h>

#include <map>

#include "serf/jets/define.hpp"
#include "serf/jets/kept.hpp"
#include "serf/jets/mixing.hpp"

namespace fief::jets {
namespace {

struct Rounds : Count {
  using Count::Count;
  static bool fits(Noun noun) {
    return noun.is(Noun::direct(8)) || noun.is(Noun::direct(12)) || noun.is(Noun::direct(20));
  }
};

// The Hoon's counter is 64 bits of blocks, and Botan's position 64 bits of bytes. So the high half
// of the counter goes in as the start of a 96-bit nonce.
JetResult crypt(Heap& heap, Rounds rounds, Noun key, uint64_t nonce, uint64_t counter,
                uint64_t length, Noun text) {
  static std::map<uint64_t, Botan::StreamCipher*> ciphers;
  Botan::StreamCipher*& cipher = ciphers[rounds.value];
  if (cipher == nullptr) {
    cipher =
        &keep(Botan::StreamCipher::create_or_throw("ChaCha(" + std::to_string(rounds.value) + ")"));
  }
  const Wide long_nonce = Wide{nonce} << 32 | counter >> 32;
  cipher->set_key(words_of<std::array<uint8_t, sizeof(Key)>>(key).data(), sizeof(Key));
  if (long_nonce != 0) cipher->set_iv(reinterpret_cast<const uint8_t*>(&long_nonce), 12);
  if (low_bits(counter, 32) != 0) cipher->seek(low_bits(counter, 32) * sizeof(Block));

  const AtomView view(text);
  const std::string_view given = view.bytes().substr(0, length);
  return heap.tuple(length, make_bytes(heap, length, [&](std::span<uint8_t> bytes) {
                      cipher->cipher(reinterpret_cast<const uint8_t*>(given.data()), bytes.data(),
                                     given.size());
                      cipher->write_keystream(bytes.data() + given.size(), length - given.size());
                    }));
}

// HChaCha, which the libraries have only with 20 rounds.
Noun derive_key(Heap& heap, Rounds rounds, Noun key, Wide nonce) {
  constexpr std::array<uint32_t, 4> sigma = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
  Block block = rows(sigma, words_of<Key>(key), nonce, nonce >> 64);
  for (uint64_t done = 0; done < rounds.value; done += 2) {
    double_round(
        block,
        [](uint32_t& word, size_t i) {
          word = std::rotl(word, std::array{16, 12, 8, 7}[i]);
        },
        [](uint32_t& /*word*/, size_t /*i*/) {});
  }
  const Noun first = from_words(heap, std::span(block).first(4));
  const Noun last = from_words(heap, std::span(block).last(4));
  // The Hoon joins them with +cat, so a first half of zeros takes no room.
  AtomBuilder joined(heap, 256);
  joined.put(0, first);
  joined.put(first.is_zero() ? 0 : 128, last);
  return joined.finish();
}

}  // namespace

void add_chacha(JetList& jets) {
  const std::string prefix = "one/two/tri/qua/pen/hex/chacha/";
  jets.add(
      prefix + "crypt", {12, 26, 54, 110, 222, 223}, "[8 'key' 'nonce' 4294967295 70 'abc']",
      [](Heap& heap, Rounds rounds, Atom key, Atom nonce, Atom counter, Count length, Atom text) {
        return crypt(heap, rounds, key, low_wide(nonce), low_wide(counter), length.value, text);
      });

  jets.add(prefix + "xchacha", three_arguments, "[8 'key' 'a nonce of over 16 bytes']",
           [](Heap& heap, Rounds rounds, Atom key, Atom nonce) {
             const Noun derived = derive_key(heap, rounds, key, low_wide(nonce));
             return heap.cell(derived, slice(heap, nonce, 128, endless));
           });
}

}  // namespace fief::jets
