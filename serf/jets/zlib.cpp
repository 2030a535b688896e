// Checksums, and decompression of the zlib and gzip formats.
#include <libdeflate.h>

#include <memory>
#include <new>

#include "serf/jets/streams.hpp"

namespace fief::jets {
namespace {

Noun checksum(Heap& heap, uint32_t (*update)(uint32_t, const void*, size_t), uint32_t sum,
              Octs octs) {
  stream_bytes(heap, octs.atom, octs.length, Order::low_first,
               [&](const uint8_t* bytes, size_t count) { sum = update(sum, bytes, count); });
  return Noun::direct(sum);
}

using Decompress = decltype(&libdeflate_zlib_decompress_ex);

// `input` is the rest of the stream. Gives [octs stream], or nothing if it is damaged or cut short.
std::optional<Noun> inflate(Heap& heap, Decompress decompress, Stream stream,
                            std::string_view input) {
  static const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
      decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  // Room that is not written to costs nothing, so a second try is rare.
  for (size_t limbs = 1 << 22;; limbs *= 2) {
    const std::span<uint64_t> room = heap.begin_atom(limbs);
    size_t read = 0;
    size_t written = 0;
    const libdeflate_result result =
        decompress(decompressor.get(), input.data(), input.size(), room.data(),
                   room.size_bytes() - 8, &read, &written);
    if (result == LIBDEFLATE_SUCCESS) {
      std::fill_n(reinterpret_cast<char*>(room.data()) + written, 8, 0);
      const Noun atom = heap.finish_atom(room.first(written / 8 + 1));
      return heap.cell(heap.tuple(written, atom), stream.at(heap, stream.position + read));
    }
    heap.finish_atom(room.first(0));  // Gives the room back.
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE) return std::nullopt;
  }
}

// The zeros that end a stream are not in its atom. Gzip always has some, and copies its input to
// restore them. A zlib stream is often one of many in a pack, so it first tries without.
JetResult inflate(Heap& heap, Decompress decompress, Stream stream) {
  if (!stream.has(1)) return JetResult::decline();
  const AtomView view(stream.octs.atom);
  const std::string_view bytes = view.bytes().substr(0, stream.octs.length);
  std::optional<Noun> product;
  const bool is_whole = bytes.size() == stream.octs.length;
  if (is_whole || (decompress == libdeflate_zlib_decompress_ex && stream.position < bytes.size())) {
    product = inflate(heap, decompress, stream, bytes.substr(stream.position));
  }
  if (!product && !is_whole) {
    const PaddedBytes padded(heap, stream.octs.atom, stream.octs.length);
    product = inflate(heap, decompress, stream, padded.view().substr(stream.position));
  }
  return product ? *product : JetResult::crash();
}

}  // namespace

void add_zlib(JetList& jets) {
  const std::string prefix = "one/two/tri/qua/pen/hex/";
  for (const char* name : {"crc/crc32", "checksum/crc/crc32"}) {
    jets.add(prefix + name, one_argument, "[0 0] [3 'abc'] [5 'abc'] [2 'abc']",
             [](Heap& heap, Octs octs) -> JetResult {
               if (octs.length != 0 && byte_count(octs.atom) > octs.length) {
                 return JetResult::crash(heap.cord("subtract-underflow"));
               }
               return checksum(heap, libdeflate_crc32, 0, octs);
             });
  }
  jets.add(prefix + "checksum/adler/adler32", one_argument, "[0 0] [3 'abc'] [5 'abc'] [2 'abc']",
           [](Heap& heap, Octs octs) { return checksum(heap, libdeflate_adler32, 1, octs); });

  // The probes are a compressed block between two other bytes, a stored block, and a bad header.
  jets.add(prefix + "zlib-v0/decompress-zlib", one_argument,
           "[1 14 2465819569704347484182095188359288] "
           "[0 13 15528765798514164567253650047352] "
           "[0 2 1]",
           [](Heap& heap, Stream stream) {
             return inflate(heap, libdeflate_zlib_decompress_ex, stream);
           });
  jets.add(prefix + "zlib-v0/decompress-gzip", one_argument,
           "[1 26 194439503360101655701861383320984445432572584529545517901487992] "
           "[0 25 979955589985054275181868737378808457157077369391903] "
           "[0 2 1]",
           [](Heap& heap, Stream stream) {
             return inflate(heap, libdeflate_gzip_decompress_ex, stream);
           });
}

}  // namespace fief::jets
