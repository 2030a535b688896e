// A flat map from a word to a pointer, for lookups on the slow path of a call.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace fief {

template <typename Item>
class WordMap {
 public:
  [[nodiscard]] Item* find(uint64_t key) const { return entries_[index_of(key)].item; }

  // Requires that `key` is absent.
  void insert(uint64_t key, Item* item) {
    if (2 * ++count_ > entries_.size()) {
      for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(2 * entries_.size()))) {
        if (entry.item != nullptr) entries_[index_of(entry.key)] = entry;
      }
    }
    entries_[index_of(key)] = {key, item};
  }

 private:
  struct Entry {
    uint64_t key = 0;
    Item* item = nullptr;
  };

  [[nodiscard]] size_t index_of(uint64_t key) const {
    const size_t mask = entries_.size() - 1;
    size_t index = ((key ^ key >> 29) * 0x9e3779b97f4a7c15 >> 32) & mask;
    while (entries_[index].item != nullptr && entries_[index].key != key)
      index = (index + 1) & mask;
    return index;
  }

  std::vector<Entry> entries_ = std::vector<Entry>(256);
  size_t count_ = 0;
};

}  // namespace fief
