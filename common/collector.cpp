#include "common/collector.hpp"

#include <cstring>
#include <vector>

#include "common/work_stack.hpp"

namespace fief {
namespace {

// A copied noun's header becomes the complement of its new word. That sets the top bit, which
// no 31-bit mug does. This updates `place` if its noun has been copied.
bool follow(Noun& place) {
  int64_t header = 0;
  std::memcpy(&header, place.address(), sizeof header);
  if (header < 0) place = Noun::from_word(~header);
  return header < 0;
}

}  // namespace

void Copier::handle(Noun& root) { moves_ != nullptr ? copy<true>(root) : copy<false>(root); }

template <bool has_moves>
void Copier::copy(Noun& root) {
  const int64_t boundary = boundary_;
  std::byte* top = top_;
  WorkStack<Noun*> pending;
  for (Noun* place = &root;;) {
    const Noun noun = *place;
    Noun* next = nullptr;
    if (!(has_moves && moves_->redirect(*place)) && !follow(*place)) {
      if (noun.is_cell()) {
        auto* copy = reinterpret_cast<Cell*>(top);
        const Cell original = *noun.cell();
        *copy = original;
        top += sizeof(Cell);
        *place = Noun::of(copy);
        if (is_from(boundary, original.tail)) next = &copy->tail;
        if (is_from(boundary, original.head)) {
          if (next != nullptr) pending.push(next);
          next = &copy->head;
        }
      } else {
        const size_t size = noun.big()->byte_size();
        std::memcpy(top, noun.big(), size);
        *place = Noun::of(reinterpret_cast<BigAtom*>(top));
        top += size;
      }
      const uint64_t forward = ~place->word();
      std::memcpy(noun.address(), &forward, sizeof forward);
    }
    if (next == nullptr && pending.empty()) break;
    place = next != nullptr ? next : pending.pop();
  }
  top_ = top;
}

namespace {

// Marks every word of each live noun in a bitmap. A noun's new address then follows from the
// number of marks before it, so no noun has to be written until it is moved.
class Compactor final : public Collector {
 public:
  Compactor(std::byte* begin, const std::byte* end)
      : Collector(begin, false), begin_(begin), blocks_((end - begin) / block_bytes + 2) {}

  // Ends the marking. From here on, roots are updated.
  void plan() {
    is_marking_ = false;
    int64_t destination = boundary_;
    for (Block& block : blocks_) {
      block.destination = destination;
      destination += int64_t{word_bytes} * std::popcount(block.live);
    }
  }

  std::byte* slide() {
    std::byte* top = begin_;
    for (size_t word = 0; word / 64 < blocks_.size();) {
      const Block& block = blocks_[word / 64];
      const uint64_t ahead = block.live >> (word % 64);
      if (ahead == 0) {
        word = (word / 64 + 1) * 64;
        continue;
      }
      word += std::countr_zero(ahead);
      const std::byte* from = begin_ + word * word_bytes;
      size_t size = sizeof(Cell);
      if ((block.atoms >> (word % 64) & 1) != 0) {
        size = reinterpret_cast<const BigAtom*>(from)->byte_size();
        if (top != from) std::memmove(top, from, size);
      } else {
        Cell cell = *reinterpret_cast<const Cell*>(from);
        relocate(cell.head);
        relocate(cell.tail);
        *reinterpret_cast<Cell*>(top) = cell;
      }
      top += size;
      word += size / word_bytes;
    }
    return top;
  }

 private:
  static constexpr size_t word_bytes = sizeof(Noun);
  static constexpr size_t block_bytes = 64 * word_bytes;

  struct Block {
    uint64_t live;
    uint64_t atoms;       // The first word of each live atom.
    int64_t destination;  // Of the block's first live word.
  };

  [[nodiscard]] size_t word_of(Noun noun) const {
    return ((noun.word() & ~Noun::big_tag) - boundary_) / word_bytes;
  }

  void handle(Noun& root) override { is_marking_ ? mark(root) : relocate(root); }

  // Takes any noun. Whether it moves is hard to predict, so this does not branch.
  void relocate(Noun& place) const {
    const uint64_t moves = -uint64_t{is_from(boundary_, place)};
    const size_t word = word_of(place) & moves;
    const Block& block = blocks_[word / 64];
    const uint64_t before = low_bits(block.live, word % 64);
    const uint64_t address = block.destination + word_bytes * std::popcount(before);
    place = Noun::from_word(place.word() ^ ((place.word() ^ address) & moves & ~Noun::big_tag));
  }

  void mark_atom(size_t word, size_t count) {
    blocks_[word / 64].atoms |= uint64_t{1} << (word % 64);
    while (count > 0) {
      const size_t taken = std::min(count, 64 - word % 64);
      blocks_[word / 64].live |= UINT64_MAX >> (64 - taken) << (word % 64);
      word += taken;
      count -= taken;
    }
  }

  void mark(Noun& root) {
    const int64_t boundary = boundary_;
    WorkStack<Noun*> pending;
    for (Noun* place = &root;;) {
      const Noun noun = *place;
      const size_t word = word_of(noun);
      Block* block = &blocks_[word / 64];
      Noun* next = nullptr;
      if ((block->live >> (word % 64) & 1) == 0) {
        if (noun.is_cell()) {
          constexpr uint64_t cell_words = 0b111;
          block->live |= cell_words << (word % 64);
          if (word % 64 > 61) block[1].live |= cell_words >> (64 - word % 64);
          Cell& cell = *noun.cell();
          if (is_from(boundary, cell.tail)) next = &cell.tail;
          if (is_from(boundary, cell.head)) {
            if (next != nullptr) pending.push(next);
            next = &cell.head;
          }
        } else {
          mark_atom(word, noun.big()->byte_size() / word_bytes);
        }
      }
      if (next == nullptr && pending.empty()) return;
      place = next != nullptr ? next : pending.pop();
    }
  }

  std::byte* begin_;
  std::vector<Block> blocks_;
  bool is_marking_ = true;
};

}  // namespace

std::byte* compact(std::byte* begin, std::byte* end,
                   const std::function<void(Collector&)>& trace_roots) {
  Compactor compactor(begin, end);
  trace_roots(compactor);
  compactor.plan();
  trace_roots(compactor);
  return compactor.slide();
}

}  // namespace fief
