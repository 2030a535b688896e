// A memo cache: a product for each key, which is a few nouns compared by value.
//
// Entries go into the newer of two generations. When that is full, the older one is dropped.
// So eviction depends only on the order of use, and is the same in every replay.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "common/collector.hpp"
#include "common/noun.hpp"

namespace fief {

class MemoCache {
 public:
  using Key = std::span<const Noun>;

  // A cap of 0 is no cap.
  explicit MemoCache(size_t cap) : generation_size_(cap == 0 ? SIZE_MAX : (cap + 1) / 2) {}

  struct Found {
    Noun product;
    bool is_old;  // The entry is in the generation that will be dropped next.
  };

  // Each gives `missing` if there is no entry. `use` also makes the entry a new one.
  [[nodiscard]] Found find(Key key) const;
  Noun use(Key key);
  void save(Key key, Noun product);

  // Oldest first.
  void for_each(const std::function<void(Key key, Noun product)>& visit) const;
  void drop_older_half();
  void clear();
  void trace(Collector& collector);

 private:
  class Generation {
   public:
    [[nodiscard]] Noun find(uint32_t hash, Key key) const;
    void add(uint32_t hash, Key key, Noun product);
    void for_each(const std::function<void(Key key, Noun product)>& visit) const;
    void clear();
    void trace(Collector& collector);
    [[nodiscard]] size_t size() const { return size_; }

   private:
    struct Bucket {
      uint32_t hash;
      uint32_t key_at;  // 0 if the bucket is empty.
    };

    void place(Bucket bucket);

    std::vector<Noun> words_;  // For each entry: the product, the key's size, the key.
    std::vector<Bucket> buckets_;
    size_t size_ = 0;
    size_t traced_count_ = 0;
  };

  void add(uint32_t hash, Key key, Noun product);

  size_t generation_size_;
  Generation newer_;
  Generation older_;
};

}  // namespace fief
