#include "serf/nock/memo.hpp"

#include <algorithm>
#include <utility>

#include "common/equal.hpp"
#include "common/mug.hpp"
#include "serf/nock/unit.hpp"

namespace fief {
namespace {

constexpr size_t first_bucket_count = 64;

uint32_t hash_of(MemoCache::Key key) {
  uint64_t hash = 0;
  for (const Noun part : key) {
    hash =
        std::rotl((hash ^ (part.is_direct() ? part.word() : mug(part))) * 0x9e3779b97f4a7c15, 32);
  }
  return static_cast<uint32_t>(hash);
}

}  // namespace

Noun MemoCache::Generation::find(uint32_t hash, Key key) const {
  if (size_ == 0) return missing;
  const size_t mask = buckets_.size() - 1;
  for (size_t index = hash & mask; buckets_[index].key_at != 0; index = (index + 1) & mask) {
    if (buckets_[index].hash != hash) continue;
    const Noun* stored = &words_[buckets_[index].key_at];
    if (stored[-1].value() == key.size() && std::equal(key.begin(), key.end(), stored, equal)) {
      return stored[-2];
    }
  }
  return missing;
}

void MemoCache::Generation::place(Bucket bucket) {
  const size_t mask = buckets_.size() - 1;
  size_t index = bucket.hash & mask;
  while (buckets_[index].key_at != 0) index = (index + 1) & mask;
  buckets_[index] = bucket;
}

void MemoCache::Generation::add(uint32_t hash, Key key, Noun product) {
  if (2 * ++size_ > buckets_.size()) {
    const size_t count = std::max(first_bucket_count, 4 * buckets_.size());
    for (const Bucket bucket : std::exchange(buckets_, std::vector<Bucket>(count))) {
      if (bucket.key_at != 0) place(bucket);
    }
  }
  words_.push_back(product);
  words_.push_back(Noun::direct(key.size()));
  place({hash, static_cast<uint32_t>(words_.size())});
  for (const Noun part : key) words_.push_back(part);
}

void MemoCache::Generation::for_each(const std::function<void(Key, Noun)>& visit) const {
  for (size_t at = 0; at < words_.size(); at += 2 + words_[at + 1].value()) {
    visit({&words_[at + 2], words_[at + 1].value()}, words_[at]);
  }
}

void MemoCache::Generation::clear() {
  if (size_ == 0) return;
  // Clearing must cost no more than the entries did, however large the table once was.
  if (buckets_.size() > std::max(first_bucket_count, 16 * size_))
    buckets_.resize(first_bucket_count);
  std::fill(buckets_.begin(), buckets_.end(), Bucket{});
  words_.clear();
  size_ = traced_count_ = 0;
}

void MemoCache::Generation::trace(Collector& collector) {
  for (size_t at = collector.is_minor() ? traced_count_ : 0; at < words_.size(); ++at) {
    collector.visit(words_[at]);
  }
  traced_count_ = words_.size();
}

MemoCache::Found MemoCache::find(Key key) const {
  const uint32_t hash = hash_of(key);
  if (const Noun product = newer_.find(hash, key); !product.is(missing)) return {product, false};
  const Noun product = older_.find(hash, key);
  return {product, !product.is(missing)};
}

Noun MemoCache::use(Key key) {
  const uint32_t hash = hash_of(key);
  Noun product = newer_.find(hash, key);
  if (!product.is(missing)) return product;
  product = older_.find(hash, key);
  if (!product.is(missing)) add(hash, key, product);
  return product;
}

void MemoCache::save(Key key, Noun product) { add(hash_of(key), key, product); }

void MemoCache::add(uint32_t hash, Key key, Noun product) {
  if (newer_.size() >= generation_size_) {
    std::swap(newer_, older_);
    newer_.clear();
  }
  newer_.add(hash, key, product);
}

void MemoCache::for_each(const std::function<void(Key, Noun)>& visit) const {
  older_.for_each(visit);
  newer_.for_each(visit);
}

void MemoCache::drop_older_half() {
  const MemoCache all = std::exchange(*this, MemoCache(0));
  generation_size_ = all.generation_size_;
  size_t dropped = (all.older_.size() + all.newer_.size() + 1) / 2;
  all.for_each([&](Key key, Noun product) {
    if (dropped == 0) return save(key, product);
    --dropped;
  });
}

void MemoCache::clear() {
  newer_.clear();
  older_.clear();
}

void MemoCache::trace(Collector& collector) {
  newer_.trace(collector);
  older_.trace(collector);
}

}  // namespace fief
