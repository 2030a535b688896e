// Where recent time in Nock went, by %fast label.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "serf/jets/registry.hpp"

namespace fief {

// Null stands for the code that is under no label.
class Heat {
 public:
  void count(const Registration* core) {
    ++samples_[key(core)];
    if (++count_ % half_life != 0) return;
    for (auto& [index, samples] : samples_) samples /= 2;
    std::erase_if(samples_, [](const auto& entry) { return entry.second == 0; });
  }

  void forget(const Registration& core) { samples_.erase(key(&core)); }

  [[nodiscard]] uint64_t samples(const Registration* core) const {
    const auto found = samples_.find(key(core));
    return found != samples_.end() ? found->second : 0;
  }

  // [count list([key samples])]
  [[nodiscard]] Noun save(Heap& heap) const {
    std::vector<Noun> pairs;
    for (const auto& [index, samples] : samples_) pairs.push_back(heap.tuple(index, samples));
    return heap.tuple(count_, heap.list(pairs));
  }

  void load(Noun saved) {
    *this = {};
    if (saved.is_atom()) return;
    count_ = saved.head().value();
    for (Noun rest = saved.tail(); rest.is_cell() && rest.head().is_cell(); rest = rest.tail()) {
      samples_[rest.head().head().value()] = rest.head().tail().value();
    }
  }

 private:
  // Ten seconds of computing, so that the boot does not stay on top for good.
  static constexpr uint64_t half_life = 1000;

  static size_t key(const Registration* core) { return core != nullptr ? core->index + 1 : 0; }

  std::map<size_t, uint64_t> samples_;
  uint64_t count_ = 0;
};

}  // namespace fief
