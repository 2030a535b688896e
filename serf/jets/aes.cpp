// AES in the modes ECB, CBC and SIV. Keys, blocks and texts all have their first byte at the top.
#include <botan/aead.h>
#include <botan/block_cipher.h>

#include <optional>
#include <utility>

#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"
#include "serf/jets/kept.hpp"

namespace fief::jets {
namespace {

constexpr size_t block_bytes = 16;
// RFC 5297's limit.
constexpr size_t max_extras = 126;

using Direction = Botan::Cipher_Dir;
// For the copies that the library makes of a text.
constexpr size_t room_per_byte = 4;

std::string cipher_name(size_t key_bytes) { return "AES-" + std::to_string(8 * key_bytes); }

template <size_t key_bytes, Direction direction>
JetResult one_block(Heap& heap, Noun key, Noun block) {
  if (byte_count(key) > key_bytes || byte_count(block) > block_bytes) return JetResult::decline();
  static auto& cipher = keep(Botan::BlockCipher::create_or_throw(cipher_name(key_bytes)));
  cipher.set_key(big_endian<key_bytes>(key).data(), key_bytes);
  auto bytes = big_endian<block_bytes>(block);
  direction == Botan::ENCRYPTION ? cipher.encrypt(bytes.data()) : cipher.decrypt(bytes.data());
  return from_big_endian(heap, bytes);
}

template <size_t key_bytes, Direction direction>
JetResult chain(Heap& heap, Noun key, Noun start, Noun text) {
  if (byte_count(key) > key_bytes || byte_count(start) > block_bytes) return JetResult::decline();
  static auto& mode = keep(
      Botan::Cipher_Mode::create_or_throw(cipher_name(key_bytes) + "/CBC/NoPadding", direction));
  mode.set_key(big_endian<key_bytes>(key).data(), key_bytes);
  mode.start(big_endian<block_bytes>(start).data(), block_bytes);
  const uint64_t blocks = std::max<uint64_t>(1, (byte_count(text) + block_bytes - 1) / block_bytes);
  Bytes bytes = big_endian(heap, text, blocks * block_bytes);
  mode.process(bytes.data(), bytes.size());
  return from_big_endian(heap, bytes);
}

// Ready for one message. Null unless the key fits, and `extras` is a list of atoms.
template <size_t half_bytes, Direction direction>
Botan::AEAD_Mode* start_siv(Heap& heap, Noun key, Noun extras) {
  if (byte_count(key) > 2 * half_bytes) return nullptr;
  static auto& mode =
      keep(Botan::AEAD_Mode::create_or_throw(cipher_name(half_bytes) + "/SIV", direction));
  mode.reset();
  // All of a peer's packets have the same key.
  static std::optional<std::array<uint8_t, 2 * half_bytes>> last_key;
  if (const auto bytes = big_endian<2 * half_bytes>(key); std::exchange(last_key, bytes) != bytes) {
    mode.set_key(bytes.data(), bytes.size());
  }
  for (size_t i = 0; i < max_extras && extras.is_cell() && extras.head().is_atom(); ++i) {
    const Bytes extra = big_endian(heap, extras.head(), byte_count(extras.head()));
    mode.set_associated_data_n(i, extra.data(), extra.size());
    extras = extras.tail();
  }
  if (!extras.is_zero()) return nullptr;
  mode.start();
  return &mode;
}

JetResult seal(Heap& heap, Botan::AEAD_Mode* mode, Noun plain) {
  if (mode == nullptr) return JetResult::decline();
  const uint64_t length = byte_count(plain);
  heap.need_room(room_per_byte * length);
  Botan::secure_vector<uint8_t> bytes;
  bytes.reserve(block_bytes + length);
  bytes.resize(length);
  write_big_endian(plain, bytes);
  mode->finish(bytes);
  return heap.tuple(from_big_endian(heap, std::span(bytes).first(block_bytes)), length,
                    from_big_endian(heap, std::span(bytes).subspan(block_bytes)));
}

JetResult open(Heap& heap, Botan::AEAD_Mode* mode, Noun tag, uint64_t length, Noun text) {
  if (mode == nullptr || byte_count(tag) > block_bytes || byte_count(text) > length) {
    return JetResult::decline();
  }
  heap.need_room(room_per_byte * length);
  Botan::secure_vector<uint8_t> bytes(block_bytes + length);
  write_big_endian(tag, std::span(bytes).first(block_bytes));
  write_big_endian(text, std::span(bytes).subspan(block_bytes));
  try {
    mode->finish(bytes);
  } catch (const Botan::Invalid_Authentication_Tag&) {
    return JetResult::evil();
  }
  // The Hoon would check such a text without its first byte.
  if (length > 0 && bytes[0] == 0) return JetResult::decline();
  return heap.cell({}, from_big_endian(heap, bytes));
}

std::string label(const char* mode, size_t key_bytes, Direction direction) {
  const char size = static_cast<char>('a' + (key_bytes - 16) / 8);
  return std::string("one/two/tri/qua/pen/hex/aes/") + mode + size +
         (direction == Botan::ENCRYPTION ? "/en" : "/de");
}

template <size_t key_bytes, Direction direction>
void add_block_modes(JetList& jets) {
  jets.add(label("ecb", key_bytes, direction), {30, 6}, "['a secret key' 'one block']",
           [](Heap& heap, Atom key, Atom block) {
             return one_block<key_bytes, direction>(heap, key, block);
           })
      .is_costly = true;
  jets.add(label("cbc", key_bytes, direction), {60, 61, 6},
           "[1 2 3] ['a secret key' 7 'more than a single block']",
           [](Heap& heap, Atom key, Atom start, Atom text) {
             return chain<key_bytes, direction>(heap, key, start, text);
           });
}

template <size_t key_bytes>
void add_modes(JetList& jets) {
  add_block_modes<key_bytes, Botan::ENCRYPTION>(jets);
  add_block_modes<key_bytes, Botan::DECRYPTION>(jets);

  jets.add(label("siv", key_bytes, Botan::ENCRYPTION), {60, 61, 6},
           "[1 0 0] ['a secret key in two halves' [5 0 0] 'more than a single block']",
           [](Heap& heap, Atom key, Any extras, Atom plain) {
             return seal(heap, start_siv<key_bytes, Botan::ENCRYPTION>(heap, key, extras), plain);
           });

  // The probes are a forgery, and a true message for each size of key.
  jets.add(label("siv", key_bytes, Botan::DECRYPTION), {60, 61, 12, 26, 27},
           "[1 [5 0] 7 2 300] [1 0 31123118101244020488032872235956551484 1 180] "
           "[1 0 36757856941965212274186338355673621359 1 237] "
           "[1 0 152194885805039265989470017168673620231 1 220]",
           [](Heap& heap, Atom key, Any extras, Atom tag, Count length, Atom text) {
             return open(heap, start_siv<key_bytes, Botan::DECRYPTION>(heap, key, extras), tag,
                         length.value, text);
           });
}

}  // namespace

void add_aes(JetList& jets) {
  add_modes<16>(jets);
  add_modes<24>(jets);
  add_modes<32>(jets);
}

}  // namespace fief::jets
