// The bytestream library, which desks bring. +extract and +fuse-extract call a gate, and stay Nock.
#include "serf/jets/streams.hpp"

#include "serf/jets/blocks.hpp"

namespace fief::jets {
namespace {

std::string label(const char* name) {
  return std::string("one/two/tri/qua/pen/hex/bytestream-v0/") + name;
}

Noun bytes_at(Heap& heap, Octs octs, uint64_t from, uint64_t count) {
  return slice(heap, octs.atom, 8 * from, 8 * count);
}

std::optional<uint64_t> find_byte(Stream stream, uint64_t byte) {
  if (byte > UINT8_MAX) return std::nullopt;
  const AtomView view(stream.octs.atom);
  const std::string_view bytes = view.bytes().substr(0, stream.octs.length);
  size_t found = bytes.find(static_cast<char>(byte), stream.position);
  if (found == std::string_view::npos && byte == 0) found = std::max(bytes.size(), stream.position);
  return found < stream.octs.length ? std::optional(found) : std::nullopt;
}

JetResult join_octs(Heap& heap, Noun list) {
  uint64_t length = 0;
  for (Noun rest = list; rest.is_cell(); rest = rest.tail()) {
    if (!Octs::fits(rest.head()) || length >= endless) return JetResult::decline();
    length += Octs(rest.head()).length;
  }
  const JetResult joined = join_sized(heap, Bloq(Noun::direct(3)), list);
  return joined.kind == JetResult::Kind::product ? heap.tuple(length, joined.noun) : joined;
}

void add_octs(JetList& jets) {
  jets.add(label("rip-octs"), one_argument, "[0 0] [2 'abc'] [5 'abc']", [](Heap& heap, Octs octs) {
    heap.need_room(std::min(octs.length, endless / sizeof(Cell)) * sizeof(Cell));
    ListBuilder list(heap);
    stream_bytes(heap, octs.atom, octs.length, Order::low_first,
                 [&list](const uint8_t* bytes, size_t count) {
                   for (size_t i = 0; i < count; ++i) list.add(Noun::direct(bytes[i]));
                 });
    return list.finish();
  });
  jets.add(
      label("cat-octs"), two_arguments, "[[0 0] 1 'a'] [[3 'ab'] 2 'c'] [[1 'ab'] 2 'cd']",
      [](Heap& heap, Any a, Any b) { return join_octs(heap, heap.tuple(Noun(a), Noun(b), 0)); });
  jets.add(label("can-octs"), one_argument, "0 [[2 'a'] 0] [[3 'ab'] [0 0] [1 'cd'] [2 'e'] 0]",
           [](Heap& heap, Any list) { return join_octs(heap, list); });
}

void add_searches(JetList& jets) {
  jets.add(label("skip-line"), one_argument, "[0 3 6425185] [2 5 6425185] [0 0 0]",
           [](Heap& heap, Stream stream) {
             const std::optional<uint64_t> found = find_byte(stream, '\n');
             return stream.at(heap, found ? *found + 1 : stream.octs.length);
           });
  constexpr std::string_view searches =
      "['a' 1 4 'abca'] ['c' 0 2 'abc'] [0 1 5 'abc'] ['b' 1 3 'abc']";
  jets.add(label("find-byte"), two_arguments, searches, [](Heap& heap, Count byte, Stream stream) {
    const std::optional<uint64_t> found = find_byte(stream, byte.value);
    return found ? heap.tuple(0, *found) : Noun{};
  });
  jets.add(label("seek-byte"), two_arguments, searches, [](Heap& heap, Count byte, Stream stream) {
    const std::optional<uint64_t> found = find_byte(stream, byte.value);
    return found ? heap.cell(heap.tuple(0, *found), stream.at(heap, *found))
                 : heap.cell({}, stream);
  });
}

void add_reads(JetList& jets) {
  jets.add(label("read-byte"), one_argument, "[1 3 'abc'] [3 4 'abc'] [2 2 'abc']",
           [](Heap& heap, Stream stream) -> JetResult {
             if (!stream.has(1)) return JetResult::crash();
             return heap.cell(bytes_at(heap, stream.octs, stream.position, 1),
                              stream.at(heap, stream.position + 1));
           });
  jets.add(label("read-octs"), two_arguments, "[2 1 4 'abcd'] [3 2 5 'abc'] [2 2 3 'abc']",
           [](Heap& heap, Index count, Stream stream) -> JetResult {
             if (count.value == 0) return JetResult::decline();
             if (!stream.has(count.value)) return JetResult::crash();
             const Noun bytes = bytes_at(heap, stream.octs, stream.position, count.value);
             return heap.cell(heap.tuple(count.value, bytes),
                              stream.at(heap, stream.position + count.value));
           });
  jets.add(label("chunk"), two_arguments, "[0 0 1 'a'] [2 1 6 'abcd'] [2 0 4 'abcd'] [3 1 1 'a']",
           [](Heap& heap, Index size, Stream stream) -> JetResult {
             if (!stream.has(0)) return JetResult::decline();
             if (size.value == 0) return Noun{};
             const uint64_t count = (stream.octs.length - stream.position) / size.value;
             heap.need_room(std::min(count, endless / sizeof(Cell)) * 2 * sizeof(Cell));
             ListBuilder chunks(heap);
             for (uint64_t at = stream.position; at < stream.octs.length; at += size.value) {
               const uint64_t taken = std::min(size.value, stream.octs.length - at);
               chunks.add(heap.tuple(taken, bytes_at(heap, stream.octs, at, taken)));
             }
             return chunks.finish();
           });
}

// [count held stream]: some bits that have been read from a stream, and not yet used.
struct Bits : Noun {
  static constexpr uint64_t max_count = 120;

  static bool fits(Noun noun) {
    return noun.is_cell() && noun.tail().is_cell() && noun.tail().head().is_atom() &&
           noun.head().is_direct() && noun.head().value() <= max_count &&
           bit_count(noun.tail().head()) <= noun.head().value();
  }
  explicit Bits(Noun noun)
      : Noun(noun),
        count(noun.head().value()),
        held(low_wide(noun.tail().head())),
        stream(noun.tail().tail()) {}

  [[nodiscard]] Noun peek(Heap& heap, uint64_t wanted) const {
    return wide_atom(heap, held & ((Wide{1} << wanted) - 1));
  }
  [[nodiscard]] Noun drop(Heap& heap, uint64_t wanted) const {
    wanted = std::min(wanted, count);
    return heap.tuple(count - wanted, wide_atom(heap, held >> wanted), stream);
  }

  uint64_t count;
  Wide held;
  Noun stream;
};

void add_bit_reads(JetList& jets) {
  constexpr std::string_view reads =
      "[0 3 5 0 1 'a'] [2 11 1234 1 2 'ab'] [3 3 5 0 0 0] [13 3 5 1 4 'abcd'] [9 0 0 0 1 'a']";
  jets.add(label("need-bits"), two_arguments, reads,
           [](Heap& heap, Count wanted, Bits bits) -> JetResult {
             if (bits.count >= wanted.value) return bits;
             if (wanted.value > Bits::max_count || !Stream::fits(bits.stream))
               return JetResult::decline();
             const Stream stream(bits.stream);
             const uint64_t count = (wanted.value - bits.count + 7) / 8;
             if (!stream.has(count)) return JetResult::crash();
             const Wide more = low_wide(bytes_at(heap, stream.octs, stream.position, count));
             return heap.tuple(bits.count + 8 * count,
                               wide_atom(heap, bits.held | more << bits.count),
                               stream.at(heap, stream.position + count));
           });
  jets.add(label("drop-bits"), two_arguments, reads,
           [](Heap& heap, Count wanted, Bits bits) { return bits.drop(heap, wanted.value); });
  jets.add(label("peek-bits"), two_arguments, reads,
           [](Heap& heap, Count wanted, Bits bits) -> JetResult {
             return wanted.value <= bits.count ? bits.peek(heap, wanted.value) : JetResult::crash();
           });
  jets.add(label("read-bits"), two_arguments, reads,
           [](Heap& heap, Count wanted, Bits bits) -> JetResult {
             if (wanted.value > bits.count) return JetResult::crash();
             return heap.cell(bits.peek(heap, wanted.value), bits.drop(heap, wanted.value));
           });
  jets.add(label("byte-bits"), one_argument, "[0 0 0 0 0] [8 200 0 0 0] [11 1234 1 2 'ab']",
           [](Heap& heap, Bits bits) { return bits.drop(heap, bits.count % 8); });
}

}  // namespace

void add_streams(JetList& jets) {
  add_octs(jets);
  add_searches(jets);
  add_reads(jets);
  add_bit_reads(jets);
}

}  // namespace fief::jets
