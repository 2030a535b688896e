// Gives equal nouns the same number, and others different ones, without comparing or mugging them.
// A cell is numbered after its parts, from their numbers. That takes linear time on any noun;
// a table of mugs does not, because the mugs along a list of equal items soon repeat.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory_resource>
#include <new>
#include <vector>

#include "common/noun.hpp"

namespace fief {

// Memory for tables. Those of a small noun fit in this object, and those of a large one get huge
// pages, without which faults and TLB misses take most of the time.
class TableMemory final : public std::pmr::memory_resource {
 public:
  TableMemory() {}  // NOLINT(modernize-use-equals-default): must not clear `local_`.
  TableMemory(const TableMemory&) = delete;
  TableMemory& operator=(const TableMemory&) = delete;

 private:
  void* do_allocate(size_t size, size_t alignment) override;
  void do_deallocate(void* memory, size_t size, size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  size_t used_ = 0;
  alignas(uint64_t) std::byte local_[4096];
};

// An open-addressing table from 64-bit keys to nonzero numbers.
class NumberTable {
 public:
  explicit NumberTable(TableMemory& memory) : entries_(&memory) {}

  // The place of the number that has this key and that `accept` takes. If it holds 0, there is no
  // such number yet, and the caller must store one.
  template <typename Accept>
  [[gnu::always_inline]] uint32_t& place(uint64_t key, Accept accept) {
    if (room_ == 0) [[unlikely]] {
      grow();
    }
    for (size_t at = home(key);; at = (at + run + 1) & mask_) {
      Entry& entry = entries_[at];
      if (entry.number == 0) {
        --room_;
        entry.key = key;
        return entry.number;
      }
      if (entry.key == key && accept(entry.number)) return entry.number;
    }
  }
  [[gnu::always_inline]] uint32_t& place(uint64_t key) {
    return place(key, [](uint32_t) { return true; });
  }

 private:
  struct Entry {
    [[gnu::packed]] uint64_t key;
    uint32_t number;
  };

  // Keys often count up, so each run of them stays together and misses the cache only once.
  static constexpr size_t run = 8;
  [[nodiscard]] size_t home(uint64_t key) const {
    const uint64_t hash = (key / run ^ key >> 32) * 0x9e3779b97f4a7c15;
    return ((hash >> shift_) + key % run) & mask_;
  }
  void grow();

  std::pmr::vector<Entry> entries_;
  size_t room_ = 0;
  size_t mask_ = 0;
  int shift_ = 0;
};

// A number for each address of a cell or big atom, at first 0. Neighbours in memory are neighbours
// here too, so a walk misses the processor's cache far less than with a plain hash table.
class AddressNumbers {
 public:
  AddressNumbers() { blocks_.reserve(8); }

  // Valid until the next call.
  [[gnu::always_inline]] uint32_t& operator[](Noun indirect) {
    const uint64_t granule = (indirect.word() & ~Noun::big_tag) / smallest_noun_bytes;
    const uint64_t key = granule / block_size;
    if (key != last_key_) {
      uint32_t& index = index_.place(key);
      if (index == 0) {
        blocks_.emplace_back();
        index = static_cast<uint32_t>(blocks_.size());
      }
      last_key_ = key;
      last_block_ = blocks_[index - 1].data();
    }
    return last_block_[granule % block_size];
  }

 private:
  static constexpr size_t smallest_noun_bytes = 16;
  static constexpr size_t block_size = 32;

  TableMemory memory_;
  NumberTable index_{memory_};
  std::pmr::vector<std::array<uint32_t, block_size>> blocks_{&memory_};
  uint64_t last_key_ = 0;
  uint32_t* last_block_ = nullptr;
};

// Numbers count up from 1, so a noun is new if its number is above the `count()` from before.
// Each number keeps the `note` that came with its first use.
class NounNumbering {
 public:
  NounNumbering() {
    nodes_.reserve(64);
    nodes_.emplace_back();
  }

  [[nodiscard]] uint32_t count() const { return static_cast<uint32_t>(nodes_.size() - 1); }
  [[nodiscard]] uint64_t note(uint32_t number) const { return nodes_[number].note; }

  [[gnu::always_inline]] uint32_t of_direct(Noun atom, uint64_t note) {
    const uint64_t value = atom.value();
    return fill(value < small_.size() ? small_[value] : directs_.place(value), note);
  }

  // The atom must stay where it is for as long as this object is used.
  uint32_t of_big(Noun atom, uint64_t note);

  // Most nouns are the later-numbered part of only one cell, which is then found without hashing.
  [[gnu::always_inline]] uint32_t of_cell(uint32_t head, uint32_t tail, uint64_t note) {
    Node& later = nodes_[std::max(head, tail)];
    const uint32_t sibling = head < tail ? 2 * head : 2 * tail + 1;
    if (later.parent == 0) later.sibling = sibling;
    if (later.sibling == sibling) return fill(later.parent, note);
    return fill(cells_.place(uint64_t{head} << 32 | tail), note);
  }

 private:
  struct Node {
    uint64_t note = 0;
    uint32_t parent = 0;   // The first cell of which this is the later-numbered part.
    uint32_t sibling = 0;  // That cell's other part, and its side.
  };

  [[gnu::always_inline]] uint32_t fill(uint32_t& place, uint64_t note) {
    if (place != 0) return place;
    if (nodes_.size() > INT32_MAX) throw std::bad_alloc();
    const uint32_t number = place = static_cast<uint32_t>(nodes_.size());
    nodes_.push_back({note, 0, 0});
    return number;
  }

  struct Big {
    Noun atom;
    uint32_t number;
  };

  TableMemory memory_;
  std::pmr::vector<Node> nodes_{&memory_};
  std::array<uint32_t, 128> small_{};
  NumberTable directs_{memory_};
  NumberTable cells_{memory_};
  NumberTable big_indexes_{memory_};  // By hash; each is an index in `bigs_`, plus 1.
  std::pmr::vector<Big> bigs_{&memory_};
};

}  // namespace fief
