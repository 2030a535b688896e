// The memo caches that outlast an event: one for Ford's builds, and one for everything else.
//
// What an event adds, uses or drops takes effect only when it commits. So the caches are a
// function of the log, whatever peeks and failed events came in between.
#pragma once

#include <array>

#include "common/heap.hpp"
#include "serf/nock/memo.hpp"

namespace fief {

class KeptMemos {
 public:
  enum class Cache : uint8_t { general, ford };

  // Which cache a %memo hint with this constant cell for a clue goes to.
  static Cache cache_for(Noun clue);

  // [[subject formula] product]
  static Noun to_entry(Heap& heap, MemoCache::Key key, Noun product);

  explicit KeptMemos(size_t cap) : caches_{Entries(cap), Entries(cap)} {}

  // A key is a formula and its subject. Gives `missing` if there is no entry.
  Noun use(Cache cache, MemoCache::Key key);
  void save(Cache cache, MemoCache::Key key, Noun product);
  // The %drop hint. As in Vere, what earlier events saved is still found until this one ends.
  void drop_ford();

  void commit();
  void rollback();

  // The committed entries, oldest first. Each of Ford's is tagged %ford.
  Noun to_list(Heap& heap) const;
  // Skips any item of another shape.
  void load(Noun entries);
  // Drops the older half of the general cache.
  void trim() { entries_of(Cache::general).committed.drop_older_half(); }

  void trace(Collector& collector);

 private:
  struct Entries {
    explicit Entries(size_t cap) : committed(cap), pending(cap) {}

    MemoCache committed;
    MemoCache pending;
    bool is_dropped = false;
  };

  Entries& entries_of(Cache cache) { return caches_[static_cast<size_t>(cache)]; }

  std::array<Entries, 2> caches_;
};

}  // namespace fief
