// SHA-1, SHA-2 and the random numbers made from them.

// OpenSSL's newer interface starts with milliseconds of set-up, and looks a provider up per call.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <array>
#include <functional>

#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"

namespace fief::jets {
namespace {

template <size_t size, typename State>
std::array<uint8_t, size> digest(const auto& bytes, int (*start)(State*),
                                 int (*update)(State*, const void*, size_t),
                                 int (*finish)(uint8_t*, State*)) {
  State state;
  std::array<uint8_t, size> hash{};
  start(&state);
  update(&state, bytes.data(), bytes.size());
  finish(hash.data(), &state);
  return hash;
}

Noun sha256(Heap& heap, uint64_t length, Noun atom) {
  const PaddedBytes bytes(atom, length);
  return from_bytes(heap, digest<32>(bytes.view(), SHA256_Init, SHA256_Update, SHA256_Final));
}

Noun mix(Heap& heap, Noun a, Noun b) { return combine<std::bit_xor<>>(heap, a, b); }

// Before hoon 138 the Hoon drops leading zero bytes from what it hashes. Ships never have.
Noun salted(Heap& heap, Noun salt, Noun atom) {
  const Noun inner = sha256(heap, byte_count(atom), atom);
  return sha256(heap, std::max<uint64_t>(32, byte_count(salt)), mix(heap, salt, inner));
}

Noun random_bits(Heap& heap, Noun seed, uint64_t count) {
  AtomBuilder result(heap, count);
  Noun block = salted(heap, "og-a"_tas, mix(heap, Noun::direct(count), seed));
  for (uint64_t done = 0; done < count; done += 256) {
    const Noun left = Noun::direct(count - done);
    block = salted(heap, "og-b"_tas, mix(heap, left, mix(heap, seed, block)));
    result.put(done, block, left.value());
  }
  return result.finish();
}

}  // namespace

void add_hashes(JetList& jets) {
  constexpr std::string_view sized = "[2 'abc'] [5 'abc']";
  jets.add("one/two/tri/shay", two_arguments, sized,
           [](Heap& heap, Count length, Atom a) { return sha256(heap, length.value, a); });
  jets.add("one/two/tri/shax", one_argument, "0 'abc'",
           [](Heap& heap, Atom a) { return sha256(heap, byte_count(a), a); });
  jets.add("one/two/tri/shas", two_arguments, "[0 0] [%salt 'abc']",
           [](Heap& heap, Atom salt, Atom a) { return salted(heap, salt, a); });

  jets.add("one/two/tri/shal", two_arguments, sized, [](Heap& heap, Count length, Atom a) {
    const PaddedBytes bytes(a, length.value);
    return from_bytes(heap, digest<64>(bytes.view(), SHA512_Init, SHA512_Update, SHA512_Final));
  });

  // Its text and its hash both have their first byte at the top.
  jets.add("one/two/tri/sha/sha1", two_arguments, sized, [](Heap& heap, Count length, Atom a) {
    const Bytes text = big_endian(a, length.value);
    return from_big_endian(heap, digest<20>(text, SHA1_Init, SHA1_Update, SHA1_Final));
  });

  jets.add("one/two/tri/og/raw", {30, 6}, "[0 0] [7 9] [123456789 300]",
           [](Heap& heap, Atom seed, Count count) { return random_bits(heap, seed, count.value); });
}

}  // namespace fief::jets
