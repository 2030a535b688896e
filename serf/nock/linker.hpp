// Finds the unit for a call, compiles it when it is first run, and frees it when it is not used.
//
// Code is freed by use, not by reachability from nouns. A sweep empties the dispatch cache, so
// each unit that is still wanted has to be looked up again; the next sweep keeps only those, the
// ones on the stack, and whatever they call.
#pragma once

#include <map>
#include <memory>
#include <memory_resource>
#include <unordered_map>
#include <vector>

#include "common/region.hpp"
#include "serf/nock/executor.hpp"
#include "serf/nock/machine.hpp"
#include "serf/nock/shape.hpp"
#include "serf/nock/unit.hpp"

namespace fief {

// Memory within a 32-bit offset of the context, which comes first in it.
class Arena {
 public:
  static constexpr uint32_t fixed_heads_offset = 2000 << 20;

  Arena();

  [[nodiscard]] Context& context() const { return *context_; }
  [[nodiscard]] std::span<uint16_t> fixed_heads() const {
    return {at<uint16_t>(fixed_heads_offset), stamp_count};
  }
  std::pmr::memory_resource* memory() { return &pool_; }
  [[nodiscard]] int32_t offset_of(const void* address) const {
    return static_cast<int32_t>(static_cast<const std::byte*>(address) - region_.begin());
  }
  template <typename Item>
  [[nodiscard]] Item* at(uint32_t offset) const {
    return reinterpret_cast<Item*>(region_.begin() + offset);
  }

 private:
  Region region_;
  Context* context_;
  std::pmr::monotonic_buffer_resource fresh_;
  std::pmr::unsynchronized_pool_resource pool_;
};

class Linker final : private RootSet {
 public:
  Linker(Heap& heap, Registry& registry, Arena& arena, Executor& executor,
         const MachineOptions& options);
  ~Linker() override;

  Heap& heap() { return heap_; }
  Registry& registry() { return registry_; }
  ShapeTable& shapes() { return shapes_; }

  // Gives a family for a vaguer shape if the formula has been compiled for too many.
  Family& family_within_limit(Callee callee);
  Unit* unit(Family& family, Layout layout, bool is_fallback);
  Selector* selector(Selector::Kind kind, uint64_t axis = 0);
  Selector* add_selector(Selector&& selector);
  // Has `code` compiled again if the registrations of `battery` change.
  void depend_on(Shape* battery, Code& code);

  // The unit for a dispatch. It may change the arguments.
  Unit* find(const Selector& selector, Noun key, Noun* arguments) {
    Unit* unit = cached(selector, key);
    return unit != nullptr ? unit : resolve(selector, key, arguments);
  }
  // The same, after a miss in the cache.
  Unit* resolve(const Selector& selector, Noun key, Noun* arguments);
  // The unit that runs a core's battery on it, with no jet.
  Unit* unjetted(Noun core);
  void compile(Unit& unit);
  // Has the unit compiled again at its next call.
  void discard_code(Unit& unit);
  // The registration of the innermost labelled core around a unit, or null.
  [[nodiscard]] const Registration* nearest_label(const Unit& unit) const;
  // For profiles: the nearest %fast label, and the formula's mug.
  std::string name_of(const Unit& unit);

  [[nodiscard]] bool is_sweep_due() const { return added_count_ > sweep_after_; }
  // `running` is the code on the stack.
  void sweep(const std::vector<const Code*>& running);

 private:
  struct CalleeHash {
    size_t operator()(const Callee& callee) const;
  };

  [[nodiscard]] Unit* cached(const Selector& selector, Noun key) const {
    const uint64_t wanted = selector.code + (key.is_cell() ? key.cell()->stamp : 0);
    const Context::Dispatch& line = arena_.context().dispatch[static_cast<uint16_t>(wanted)];
    return line.key == wanted ? line.unit : nullptr;
  }

  void trace(Collector& collector) override;
  Family& family(Callee callee);
  Unit* used_unit(Callee callee, Layout layout = {});
  Unit* crashing_unit();
  Unit* resolve_arm(const Selector& selector, Noun core);
  Unit* resolve_context(const Selector& selector, Noun context);
  Unit* resolve_formula(Noun formula, Noun* arguments);
  void invalidate(const Registration& changed);
  void mark(const Code& code, std::vector<Family*>& pending);

  Heap& heap_;
  Registry& registry_;
  Arena& arena_;
  Executor& executor_;
  const MachineOptions& options_;
  std::pmr::polymorphic_allocator<> allocator_;
  ShapeTable shapes_;
  std::unordered_map<Callee, Family, CalleeHash> families_;
  std::map<std::pair<Selector::Kind, uint64_t>, Selector*> shared_selectors_;
  std::vector<Selector*> selectors_;
  std::vector<std::unique_ptr<Code>> codes_;  // Oldest first.
  Unit* walker_ = nullptr;                    // Runs [subject formula] with a Walker.
  size_t traced_count_ = 0;
  size_t added_count_ = 0;
  size_t sweep_after_;
  uint32_t selector_count_ = 0;
};

}  // namespace fief
