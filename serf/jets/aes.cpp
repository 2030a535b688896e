// AES in the modes ECB, CBC and SIV. Keys, blocks and texts all have their first byte at the top.
#include <openssl/evp.h>

#include <climits>
#include <memory>

#include "common/error.hpp"
#include "serf/jets/atoms.hpp"
#include "serf/jets/define.hpp"

namespace fief::jets {
namespace {

constexpr size_t block_bytes = 16;
// OpenSSL counts in ints.
constexpr uint64_t max_text_bytes = INT_MAX - block_bytes;

enum class Direction : uint8_t { decrypt, encrypt };

std::string cipher_name(const Bytes& key, const char* mode) {
  return "AES-" + std::to_string(8 * key.size()) + "-" + mode;
}

Bytes crypt(const char* mode, Direction direction, const Bytes& key, const Bytes& start,
            Bytes text) {
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context(
      EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  int done = 0;
  ensure(context &&
             EVP_CipherInit(context.get(), EVP_get_cipherbyname(cipher_name(key, mode).c_str()),
                            key.data(), start.data(), direction == Direction::encrypt ? 1 : 0) &&
             EVP_CIPHER_CTX_set_padding(context.get(), 0) &&
             EVP_CipherUpdate(context.get(), text.data(), &done, text.data(),
                              static_cast<int>(text.size())),
         "OpenSSL cannot run AES");
  return text;
}

JetResult chain(Heap& heap, Direction direction, size_t key_bytes, Noun key, Noun start,
                Noun text) {
  const uint64_t length = byte_count(text);
  if (byte_count(key) > key_bytes || byte_count(start) > block_bytes || length > max_text_bytes) {
    return JetResult::decline();
  }
  const uint64_t blocks = std::max<uint64_t>(1, (length + block_bytes - 1) / block_bytes);
  return from_big_endian(
      heap, crypt("CBC", direction, big_endian(key, key_bytes), big_endian(start, block_bytes),
                  big_endian(text, blocks * block_bytes)));
}

// RFC 5297. OpenSSL's own SIV cannot take an empty text.
class Siv {
 public:
  // Nothing unless the key fits, and `extras` is a list of atoms.
  static std::optional<Siv> make(size_t half_bytes, Noun key, Noun extras) {
    if (byte_count(key) > 2 * half_bytes) return std::nullopt;
    Siv siv;
    siv.mac_key_ = big_endian(key, 2 * half_bytes);
    siv.stream_key_.assign(&siv.mac_key_[half_bytes], &siv.mac_key_[half_bytes] + half_bytes);
    siv.mac_key_.resize(half_bytes);
    siv.sum_ = siv.mac(Bytes(block_bytes));
    for (; extras.is_cell() && extras.head().is_atom(); extras = extras.tail()) {
      siv.sum_ = doubled(siv.sum_);
      mix_into_end(siv.sum_, siv.mac(big_endian(extras.head(), byte_count(extras.head()))));
    }
    return extras.is_zero() ? std::optional(std::move(siv)) : std::nullopt;
  }

  [[nodiscard]] Bytes tag(Noun plain) const {
    Bytes text = big_endian(plain, byte_count(plain));
    const bool is_short = text.size() < block_bytes;
    if (is_short) {
      text.push_back(0x80);
      text.resize(block_bytes);
    }
    mix_into_end(text, is_short ? doubled(sum_) : sum_);
    return mac(text);
  }

  [[nodiscard]] Noun mask(Heap& heap, Bytes tag, Noun text, uint64_t length) const {
    tag[8] &= 0x7f;
    tag[12] &= 0x7f;
    return from_big_endian(
        heap, crypt("CTR", Direction::encrypt, stream_key_, tag, big_endian(text, length)));
  }

 private:
  static void mix_into_end(Bytes& text, const Bytes& block) {
    std::transform(block.rbegin(), block.rend(), text.rbegin(), text.rbegin(), std::bit_xor<>());
  }

  static Bytes doubled(const Bytes& block) {
    Bytes result(block_bytes);
    for (size_t i = 0; i + 1 < block_bytes; ++i) result[i] = block[i] << 1 | block[i + 1] >> 7;
    result.back() = block.back() << 1 ^ (block.front() >> 7) * 0x87;
    return result;
  }

  [[nodiscard]] Bytes mac(const Bytes& text) const {
    Bytes code(block_bytes);
    ensure(EVP_Q_mac(nullptr, "CMAC", nullptr, cipher_name(mac_key_, "CBC").c_str(), nullptr,
                     mac_key_.data(), mac_key_.size(), text.data(), text.size(), code.data(),
                     code.size(), nullptr) != nullptr,
           "OpenSSL cannot run AES-CMAC");
    return code;
  }

  Bytes mac_key_;
  Bytes stream_key_;
  Bytes sum_;  // Of the extra texts.
};

std::string label(const char* mode, size_t key_bytes, Direction direction) {
  const char size = static_cast<char>('a' + (key_bytes - 16) / 8);
  return std::string("one/two/tri/qua/pen/hex/aes/") + mode + size +
         (direction == Direction::encrypt ? "/en" : "/de");
}

template <size_t key_bytes, Direction direction>
void add_block_modes(JetList& jets) {
  jets.add(label("ecb", key_bytes, direction), {30, 6}, "['a secret key' 'one block']",
           [](Heap& heap, Atom key, Atom block) {
             if (byte_count(block) > block_bytes) return JetResult::decline();
             return chain(heap, direction, key_bytes, key, {}, block);
           })
      .is_costly = true;
  jets.add(label("cbc", key_bytes, direction), {60, 61, 6},
           "[1 2 3] ['a secret key' 7 'more than a single block']",
           [](Heap& heap, Atom key, Atom start, Atom text) {
             return chain(heap, direction, key_bytes, key, start, text);
           });
}

template <size_t key_bytes>
void add_modes(JetList& jets) {
  add_block_modes<key_bytes, Direction::encrypt>(jets);
  add_block_modes<key_bytes, Direction::decrypt>(jets);

  jets.add(label("siv", key_bytes, Direction::encrypt), {60, 61, 6},
           "[1 0 0] ['a secret key in two halves' [5 0 0] 'more than a single block']",
           [](Heap& heap, Atom key, Any extras, Atom plain) -> JetResult {
             const std::optional<Siv> siv = Siv::make(key_bytes, key, extras);
             const uint64_t length = byte_count(plain);
             if (!siv || length > max_text_bytes) return JetResult::decline();
             const Bytes tag = siv->tag(plain);
             return heap.tuple(from_big_endian(heap, tag), length,
                               siv->mask(heap, tag, plain, length));
           });

  // The probes are a forgery, and a true message for each size of key.
  jets.add(label("siv", key_bytes, Direction::decrypt), {60, 61, 12, 26, 27},
           "[1 [5 0] 7 2 300] [1 0 31123118101244020488032872235956551484 1 180] "
           "[1 0 36757856941965212274186338355673621359 1 237] "
           "[1 0 152194885805039265989470017168673620231 1 220]",
           [](Heap& heap, Atom key, Any extras, Atom given, Count length, Atom text) -> JetResult {
             const std::optional<Siv> siv = Siv::make(key_bytes, key, extras);
             if (!siv || byte_count(given) > block_bytes || byte_count(text) > length.value ||
                 length.value > max_text_bytes) {
               return JetResult::decline();
             }
             const Bytes tag = big_endian(given, block_bytes);
             const Noun plain = siv->mask(heap, tag, text, length.value);
             const bool is_true =
                 CRYPTO_memcmp(siv->tag(plain).data(), tag.data(), tag.size()) == 0;
             return is_true ? heap.cell({}, plain) : Noun{};
           });
}

}  // namespace

void add_aes(JetList& jets) {
  add_modes<16>(jets);
  add_modes<24>(jets);
  add_modes<32>(jets);
}

}  // namespace fief::jets
