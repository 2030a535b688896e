// The state of a machine, and the slow paths that both back ends share.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <vector>

#include "serf/nock/failure.hpp"
#include "serf/nock/guards.hpp"
#include "serf/nock/kept_memos.hpp"
#include "serf/nock/linker.hpp"
#include "serf/nock/machine.hpp"
#include "serf/nock/memo.hpp"

namespace fief {

class Runtime final : private RootSet {
 public:
  Runtime(Heap& heap, Registry& registry, MachineOptions options);
  ~Runtime() override;

  Heap& heap() { return heap_; }
  Arena& arena() { return arena_; }
  Executor& executor() { return *executor_; }
  Linker& linker() { return linker_; }
  Stack& machine_stack() { return machine_stack_; }
  [[nodiscard]] const MachineOptions& options() const { return options_; }

  // Does the site's service on the context's arguments. Gives its result, or `failed`.
  Noun serve(const Site& site, Noun* frame) noexcept;
  // Gives a product or `failed`. For a service that runs Nock.
  Noun nock(Noun subject, Noun formula);
  // A back end calls this when it is given `failed`, before it leaves its run.
  void unwind() { failure_.unwind(*executor_, level_ > 0); }

 private:
  friend class Machine;

  // A +mink, or a scry gate that one has called.
  class Level;

  void trace(Collector& collector) override;
  // Runs the outermost computation.
  NockResult compute(const std::function<Noun()>& work);
  // Each gives a product or `failed`.
  Noun run(Unit& unit, const Noun* arguments);
  Noun slam(Noun gate, Noun sample);
  Noun mink(Noun subject, Noun formula, Noun scry_gate);
  Noun mice(Noun subject, Noun formula);
  Noun scry(Noun reference, Noun path);
  Noun find_kept_memo(Noun cache, MemoCache::Key key);
  void save_kept_memo(Noun cache, MemoCache::Key key, Noun product);
  Noun poll(const Noun* frame);
  Noun with_poll(Noun product, const Noun* frame);
  Noun jet_core(const Site& site, const Noun* frame);
  Noun finish_jet(JetResult result, const Site& site, const Noun* frame);
  Noun serve_rare(const Site& site, Noun* frame, const Noun* arguments);

  void sweep();
  void arm_poll();
  void slog(Noun message) const;

  Heap& heap_;
  Registry& registry_;
  MachineOptions options_;
  Stack machine_stack_;
  Arena arena_;
  std::unique_ptr<Executor> executor_;
  Linker linker_;
  Failure failure_;
  Guards guards_;
  std::exception_ptr thrown_;
  std::atomic<Noun> interrupt_;
  std::atomic<bool> is_sample_due_ = false;
  const bool is_checking_ = registry_.is_checking();
  bool is_in_jet_ = false;
  bool ignores_deadlines_ = false;
  size_t max_heap_bytes_;
  size_t heap_bytes_at_sweep_ = 0;

  Noun scry_gates_;                                          // Innermost first.
  size_t level_ = 0;                                         // Above 0 only under a +mink.
  std::vector<std::unique_ptr<MemoCache>> transient_memos_;  // One for each level.
  MemoCache* memos_;                                         // This level's.
  KeptMemos kept_memos_;
  struct Gathered {
    MemoCache& of(KeptMemos::Cache cache) {
      return cache == KeptMemos::Cache::general ? general : ford;
    }

    MemoCache general{0};
    MemoCache ford{0};
  };
  std::vector<Gathered> gathered_memos_;  // For each +mice that is running.
  bool has_scried_ = false;               // Since this level began.
};

}  // namespace fief
