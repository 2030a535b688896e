// Working memory for a walk over a state of any size.
//
// The first part is ordinary memory. The rest is a nameless file, which the system can page out,
// so a walk never needs private memory in proportion to the state.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>

#include "common/noun.hpp"
#include "common/region.hpp"
#include "serf/mapped_file.hpp"

namespace fief {

class Scratch {
 public:
  static constexpr size_t block_bytes = size_t{32} << 10;

  // The file, if one is needed, goes in `folder`.
  explicit Scratch(std::filesystem::path folder);

  // Zeroed, and good for as long as this object is. Throws FileError if the disk is full.
  std::byte* new_block();

 private:
  void extend_file();

  std::filesystem::path folder_;
  Region memory_;
  File file_;
  std::deque<MappedFile> pieces_;
  std::byte* next_;
  std::byte* end_;
};

// An array of zeros, long enough for an entry for each address, of which only the blocks that are
// used take room. Entries do not move.
template <typename Entry>
class ScratchTable {
 public:
  explicit ScratchTable(Scratch& scratch) : scratch_(scratch) {}

  [[gnu::always_inline]] Entry& operator[](uint64_t index) {
    Entry*& block = blocks_[index / block_size];
    if (block == nullptr) [[unlikely]] {
      block = reinterpret_cast<Entry*>(scratch_.new_block());
    }
    return block[index % block_size];
  }

  // The same, without making room.
  [[nodiscard, gnu::always_inline]] Entry get(uint64_t index) const {
    const Entry* block = blocks_[index / block_size];
    return block != nullptr ? block[index % block_size] : std::bit_cast<Entry>(Zeros{});
  }

 private:
  using Zeros = std::array<std::byte, sizeof(Entry)>;
  static constexpr uint64_t max_size = uint64_t{1} << 44;
  static constexpr size_t block_size = Scratch::block_bytes / sizeof(Entry);

  Scratch& scratch_;
  Region directory_{max_size / block_size * sizeof(Entry*)};
  Entry** blocks_ = reinterpret_cast<Entry**>(directory_.begin());
};

// An index that no other cell or big atom has, since none is under 16 bytes.
inline uint64_t index_of(Noun indirect) { return std::bit_cast<uint64_t>(indirect.address()) / 16; }

template <typename Item>
class ScratchStack {
 public:
  explicit ScratchStack(Scratch& scratch) : items_(scratch) {}

  [[nodiscard]] bool empty() const { return size_ == 0; }
  Item& top() { return items_[size_ - 1]; }
  Item pop() { return items_[--size_]; }
  void push(const Item& item) { items_[size_++] = item; }

 private:
  ScratchTable<Item> items_;
  uint64_t size_ = 0;
};

}  // namespace fief
