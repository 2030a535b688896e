#include "common/jam.hpp"

#include <cstdlib>
#include <memory>
#include <vector>

#include "common/error.hpp"
#include "common/jam_bits.hpp"
#include "common/noun_numbering.hpp"
#include "common/work_stack.hpp"

namespace fief {
namespace {

using namespace jam_bits;

// Whether a cell is a repeat is known only once its parts are numbered. So each is written out in
// hope, and then taken back if it was one; all its parts were repeats too, so none refers into it.
class Encoder {
 public:
  explicit Encoder(std::string& out) : writer_(out) {}

  void encode(Noun noun) {
    struct Open {
      Noun cell;
      uint64_t position;
      uint32_t head;  // 0 while the head is being written.
    };
    WorkStack<Open> open;
    for (;;) {
      uint32_t number = 0;
      if (noun.is_direct()) {
        number = put_direct(noun);
      } else if (noun.is_big()) {
        number = put_big(noun);
      } else if (number = seen_[noun]; number != 0) {
        writer_.put_number(reference_tag, numbering_.note(number));
      } else {
        open.push({noun, writer_.position(), 0});
        writer_.put(cell_tag.bits, cell_tag.count);
        noun = noun.head();
        continue;
      }
      while (!open.empty() && open.top().head != 0) {
        const Open done = open.pop();
        number = seen_[done.cell] = numbering_.of_cell(done.head, number, done.position);
        if (const uint64_t first = numbering_.note(number); first != done.position) {
          writer_.rewind(done.position);
          writer_.put_number(reference_tag, first);
        }
      }
      if (open.empty()) break;
      open.top().head = number;
      noun = open.top().cell.tail();
    }
    writer_.finish();
  }

 private:
  [[gnu::always_inline]] uint32_t put_direct(Noun atom) {
    const uint32_t number = numbering_.of_direct(atom, writer_.position());
    const uint64_t first = numbering_.note(number);
    if (first == writer_.position() || std::bit_width(atom.value()) <= std::bit_width(first)) {
      writer_.put_number(atom_tag, atom.value());
    } else {
      writer_.put_number(reference_tag, first);
    }
    return number;
  }

  uint32_t put_big(Noun atom) {
    uint32_t& number = seen_[atom];
    if (number == 0) number = numbering_.of_big(atom, writer_.position());
    if (const uint64_t first = numbering_.note(number); first == writer_.position()) {
      writer_.put_big(AtomView(atom));
    } else {
      writer_.put_number(reference_tag, first);
    }
    return number;
  }

  BitWriter writer_;
  NounNumbering numbering_;  // Each note is the position of the noun's first item.
  AddressNumbers seen_;
};

class Decoder {
 public:
  Decoder(Heap& heap, std::string_view bytes)
      : heap_(heap),
        reader_(bytes),
        starts_(static_cast<Starts*>(std::calloc(bytes.size() / 8 + 1, sizeof(Starts))),
                std::free) {
    if (!starts_) throw std::bad_alloc();
    items_.reserve(bytes.size() / 2 + 16);
  }

  std::optional<Noun> decode(size_t max_cells) {
    struct Open {
      size_t item;
      Noun head;
    };
    WorkStack<Open> open;
    for (;;) {
      const uint64_t start = reader_.position();
      if (start >= reader_.end()) return std::nullopt;
      const uint64_t bits = reader_.peek();
      Noun noun;
      if ((bits & 3) == cell_tag.bits) {
        if (max_cells-- == 0) throw std::bad_alloc();
        open.push({items_.size(), none});
        record(start, none);
        reader_.skip(cell_tag.count);
        continue;
      }
      if ((bits & 1) == atom_tag.bits) {
        noun = reader_.take_atom(bits, heap_);
        record(start, noun);
      } else {
        noun = item_at(reader_.take_reference(bits));
      }
      if (noun.is(none)) return std::nullopt;
      while (!open.empty() && !open.top().head.is(none)) {
        const Open done = open.pop();
        noun = items_[done.item] = heap_.cell(done.head, noun);
      }
      if (open.empty()) return noun;
      open.top().head = noun;
    }
  }

 private:
  [[gnu::always_inline]] void record(uint64_t position, Noun item) {
    starts_[position / 64].add(position, items_.size());
    items_.push_back(item);
  }

  [[nodiscard, gnu::always_inline]] Noun item_at(uint64_t position) const {
    const Starts& starts = starts_[position / 64];
    return starts.has(position) ? items_[starts.number_of(position)] : none;
  }

  Heap& heap_;
  BitReader reader_;
  // From calloc, so that the part for a long atom is never touched.
  std::unique_ptr<Starts[], decltype(&std::free)> starts_;
  std::vector<Noun> items_;  // In the order of their positions; `none` for an unfinished cell.
};

}  // namespace

void append_jam(std::string& out, Noun noun) { Encoder(out).encode(noun); }

std::string jam(Noun noun) {
  std::string out;
  append_jam(out, noun);
  return out;
}

std::optional<Noun> try_cue(Heap& heap, std::string_view bytes, size_t max_cells) {
  return Decoder(heap, bytes).decode(max_cells);
}

Noun cue(Heap& heap, std::string_view bytes) {
  const std::optional<Noun> noun = try_cue(heap, bytes);
  if (!noun) throw Error("not a jammed noun: it is damaged or cut short");
  return *noun;
}

}  // namespace fief
