#include "serf/nock/kept_memos.hpp"

#include <vector>

#include "serf/nock/unit.hpp"

namespace fief {

KeptMemos::Cache KeptMemos::cache_for(Noun clue) {
  const bool is_ford = clue.head().is("clay"_tas) && slot(clue, 6).value_or(Noun()).is("ford"_tas);
  return is_ford ? Cache::ford : Cache::general;
}

Noun KeptMemos::to_entry(Heap& heap, MemoCache::Key key, Noun product) {
  return heap.cell(heap.cell(key[1], key[0]), product);
}

Noun KeptMemos::use(Cache cache, MemoCache::Key key) {
  Entries& entries = entries_of(cache);
  if (const Noun product = entries.pending.use(key); !product.is(missing)) return product;
  const auto [product, is_old] = entries.committed.find(key);
  // A build that is still in use must not be the next to go.
  if (is_old && !entries.is_dropped) entries.pending.save(key, product);
  return product;
}

void KeptMemos::save(Cache cache, MemoCache::Key key, Noun product) {
  entries_of(cache).pending.save(key, product);
}

void KeptMemos::drop_ford() {
  Entries& entries = entries_of(Cache::ford);
  entries.pending.clear();
  entries.is_dropped = true;
}

void KeptMemos::commit() {
  for (Entries& entries : caches_) {
    if (entries.is_dropped) entries.committed.clear();
    entries.pending.for_each(
        [&](MemoCache::Key key, Noun product) { entries.committed.save(key, product); });
  }
  rollback();
}

void KeptMemos::rollback() {
  for (Entries& entries : caches_) {
    entries.pending.clear();
    entries.is_dropped = false;
  }
}

Noun KeptMemos::to_list(Heap& heap) const {
  std::vector<Noun> items;
  for (const Cache cache : {Cache::general, Cache::ford}) {
    caches_[static_cast<size_t>(cache)].committed.for_each([&](MemoCache::Key key, Noun product) {
      const Noun entry = to_entry(heap, key, product);
      items.push_back(cache == Cache::ford ? heap.cell("ford"_tas, entry) : entry);
    });
  }
  return heap.list(items);
}

void KeptMemos::load(Noun entries) {
  for (Entries& each : caches_) each.committed.clear();
  for (; entries.is_cell(); entries = entries.tail()) {
    const Noun item = entries.head();
    const bool is_ford = item.is_cell() && item.head().is("ford"_tas);
    Noun key[2];
    Noun both;
    Noun product;
    if (unpack(is_ford ? item.tail() : item, both, product) && unpack(both, key[1], key[0])) {
      entries_of(is_ford ? Cache::ford : Cache::general).committed.save(key, product);
    }
  }
}

void KeptMemos::trace(Collector& collector) {
  for (Entries& entries : caches_) {
    entries.committed.trace(collector);
    entries.pending.trace(collector);
  }
}

}  // namespace fief
