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

// A hash has the same order of bytes as its text.
template <size_t size, typename State>
Noun digest(Heap& heap, uint64_t length, Noun text, Order order, int (*start)(State*),
            int (*update)(State*, const void*, size_t), int (*finish)(uint8_t*, State*)) {
  State state;
  start(&state);
  stream_bytes(heap, text, length, order,
               [&](const uint8_t* bytes, size_t count) { update(&state, bytes, count); });
  std::array<uint8_t, size> hash{};
  finish(hash.data(), &state);
  return order == Order::low_first ? from_bytes(heap, hash) : from_big_endian(heap, hash);
}

Noun sha256(Heap& heap, uint64_t length, Noun text) {
  return digest<32>(heap, length, text, Order::low_first, SHA256_Init, SHA256_Update, SHA256_Final);
}

Noun mix(Heap& heap, Noun a, Noun b) { return combine<std::bit_xor<>>(heap, a, b); }

// Before hoon 138 the Hoon drops leading zero bytes from what it hashes. Ships never have.
Noun salted(Heap& heap, Noun salt, Noun atom) {
  const Noun inner = sha256(heap, byte_count(atom), atom);
  return sha256(heap, std::max<uint64_t>(32, byte_count(salt)), mix(heap, salt, inner));
}

Noun random_bits(Heap& heap, Noun seed, uint64_t count) {
  AtomBuilder result(heap, count);
  std::array<uint64_t, 4> block{};
  const auto next_block = [&](Noun salt, uint64_t left) {
    heap.with_scratch([&] {
      const Noun mixed = mix(heap, Noun::direct(left), mix(heap, seed, heap.atom(block)));
      const AtomView hash(salted(heap, salt, mixed));
      block = {};
      std::ranges::copy(hash.limbs(), block.begin());
    });
  };
  next_block("og-a"_tas, count);
  for (uint64_t done = 0; done < count; done += 64) {
    if (done % (1 << 16) == 0) heap.checkpoint();
    if (done % 256 == 0) next_block("og-b"_tas, count - done);
    const uint64_t word = block[done / 64 % 4];
    result.put_word(done, count - done < 64 ? low_bits(word, count - done) : word);
  }
  return result.finish();
}

}  // namespace

void add_hashes(JetList& jets) {
  constexpr std::string_view short_hash = "an inner hash has a leading zero byte, before hoon 138";
  constexpr std::string_view sized = "[2 'abc'] [5 'abc']";
  jets.add("one/two/tri/shay", two_arguments, sized,
           [](Heap& heap, Count length, Atom a) { return sha256(heap, length.value, a); });
  jets.add("one/two/tri/shax", one_argument, "0 'abc'",
           [](Heap& heap, Atom a) { return sha256(heap, byte_count(a), a); });
  jets.add("one/two/tri/shas", two_arguments, "[0 0] [%salt 'abc']",
           [](Heap& heap, Atom salt, Atom a) { return salted(heap, salt, a); })
      .departure = short_hash;

  jets.add("one/two/tri/shal", two_arguments, sized, [](Heap& heap, Count length, Atom a) {
    return digest<64>(heap, length.value, a, Order::low_first, SHA512_Init, SHA512_Update,
                      SHA512_Final);
  });
  jets.add("one/two/tri/sha/sha1", two_arguments, sized, [](Heap& heap, Count length, Atom a) {
    return digest<20>(heap, length.value, a, Order::high_first, SHA1_Init, SHA1_Update, SHA1_Final);
  });

  jets.add("one/two/tri/og/raw", {30, 6}, "[0 0] [7 9] [123456789 300]",
           [](Heap& heap, Atom seed, Count count) { return random_bits(heap, seed, count.value); })
      .departure = short_hash;
}

}  // namespace fief::jets
