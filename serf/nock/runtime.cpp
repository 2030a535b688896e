#include "serf/nock/runtime.hpp"

#include <fmt/core.h>

#include <chrono>

#include "serf/jets/order.hpp"
#include "serf/nock/walker.hpp"

namespace fief {
namespace {

// Dead code can hold large constants, so a growing heap also calls for a sweep.
constexpr size_t heap_growth_per_sweep = size_t{256} << 20;

// Ends a jet that is at one of the heap's checkpoints, when a poll would fail.
struct JetStopped {};

// Holds a flag up, however its scope is left.
struct Raised {
  explicit Raised(bool& flag) : flag(flag) { flag = true; }
  ~Raised() { flag = false; }
  bool& flag;
};

std::unique_ptr<Executor> make_executor(Runtime& runtime, [[maybe_unused]] Backend backend) {
#ifdef __x86_64__
  if (backend == Backend::native) return make_native_executor(runtime);
#endif
  return make_interpreter(runtime);
}

uint64_t microseconds_now() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

KeptMemos::Cache cache_named(Noun number) { return static_cast<KeptMemos::Cache>(number.value()); }

// [priority tank] for a %bout hint, captioned by its clue.
Noun timing_message(Heap& heap, uint64_t microseconds, Noun clue) {
  const uint64_t milliseconds = microseconds / 1000;
  const Noun took = heap.cord(
      milliseconds >= 1000 ? fmt::format("took s/{}.{:03}.{:03}", milliseconds / 1000,
                                         milliseconds % 1000, microseconds % 1000)
      : milliseconds > 0   ? fmt::format("took ms/{}.{:03}", milliseconds, microseconds % 1000)
                           : fmt::format("took \xc2\xb5s/{}", microseconds));
  if (clue.is_atom()) return heap.tuple(0, took);
  const Noun separators = heap.tuple(heap.tuple(':', ' ', 0), 0, 0);
  return heap.tuple(clue.head(), "rose", separators, clue.tail(), took, 0);
}

}  // namespace

// Each level has its own transient cache, so that what one scry gate said is not seen under
// another.
class Runtime::Level {
 public:
  Level(Runtime& runtime, Noun scry_gates)
      : runtime_(runtime),
        outer_gates_(runtime.heap_, runtime.scry_gates_),
        outer_guards_(runtime.guards_.enter_level()),
        outer_has_scried_(std::exchange(runtime.has_scried_, false)) {
    auto& caches = runtime.transient_memos_;
    if (++runtime.level_ == caches.size()) {
      caches.push_back(std::make_unique<MemoCache>(runtime.options_.transient_memo_cap));
    }
    runtime.memos_ = caches[runtime.level_].get();
    runtime.scry_gates_ = scry_gates;
  }
  ~Level() {
    runtime_.memos_->clear();
    runtime_.memos_ = runtime_.transient_memos_[--runtime_.level_].get();
    runtime_.scry_gates_ = *outer_gates_;
    runtime_.guards_.leave_level(outer_guards_);
    runtime_.has_scried_ |= outer_has_scried_;
  }
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;

 private:
  Runtime& runtime_;
  Root outer_gates_;
  Guards::Mark outer_guards_;
  bool outer_has_scried_;
};

Runtime::Runtime(Heap& heap, Registry& registry, MachineOptions options)
    : RootSet(heap),
      heap_(heap),
      registry_(registry),
      options_(std::move(options)),
      executor_(make_executor(*this, options_.backend)),
      linker_(heap, registry, arena_, *executor_, options_),
      failure_(heap),
      guards_([this] { arena_.context().heap_limit = 0; }),
      max_heap_bytes_(memory_limit() / 2),
      memos_(transient_memos_.emplace_back(std::make_unique<MemoCache>(options_.transient_memo_cap))
                 .get()),
      kept_memos_(options_.persistent_memo_cap) {
  heap_.watch_checkpoints([this] {
    if (is_in_jet_ && (!interrupt_.load().is_zero() || guards_.is_overdue())) throw JetStopped{};
  });
}

Runtime::~Runtime() { heap_.watch_checkpoints({}); }

void Runtime::trace(Collector& collector) {
  collector.visit(scry_gates_);
  guards_.trace(collector);
  for (size_t level = 0; level <= level_; ++level) transient_memos_[level]->trace(collector);
  kept_memos_.trace(collector);
  for (Gathered& gathered : gathered_memos_) {
    gathered.general.trace(collector);
    gathered.ford.trace(collector);
  }
  executor_->walk(
      collector.is_minor() ? Executor::Frames::unscanned : Executor::Frames::all,
      [&](const Site& site, Noun* frame) {
        const int16_t* live = site.code->locations.data() + site.first_location;
        for (const int16_t location : std::span(live + site.pin_count, site.live_count)) {
          collector.visit(frame[location]);
        }
      });
}

NockResult Runtime::compute(const std::function<Noun()>& work) {
  Noun product;
  is_sample_due_ = false;
  machine_stack_.run_on([&] {
    arm_poll();
    Sampler* const sampler = arena_.context().sampler;
    if (sampler != nullptr) sampler->begin();
    product = work();
    if (sampler != nullptr) sampler->end(*this);
  });
  guards_.leave_level({});
  gathered_memos_.clear();
  machine_stack_.shrink();
  executor_->stack().shrink();
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  if (!product.is(failed)) return {Noun(), product};
  return {failure_.mote(), failure_.take_abridged_trace()};
}

Noun Runtime::run(Unit& unit, const Noun* arguments) {
  if (!machine_stack_.admits(__builtin_frame_address(0))) return failure_.bail("meme"_tas);
  return executor_->run(unit, arguments);
}

Noun Runtime::nock(Noun subject, Noun formula) {
  Noun arguments[max_arguments] = {subject};
  return run(*linker_.find(*linker_.selector(Selector::Kind::formula), formula, arguments),
             arguments);
}

Noun Runtime::slam(Noun gate, Noun sample) {
  Noun arguments[max_arguments] = {sample};
  const std::optional<Noun> context = slot(gate, 7);
  if (!context) return failure_.crash();
  arguments[1] = *context;
  return run(*linker_.find(*linker_.selector(Selector::Kind::arm_with_sample, 2), gate, arguments),
             arguments);
}

Noun Runtime::mink(Noun subject, Noun formula, Noun scry_gate) {
  // From hoon 136 on, a gate of 0 means that nothing can be scried.
  const Level level(*this, scry_gate.is_zero() ? Noun() : heap_.cell(scry_gate, scry_gates_));
  const Noun product = nock(subject, formula);
  return product.is(failed) ? failure_.catch_as_tone() : heap_.tuple(0, product);
}

Noun Runtime::mice(Noun subject, Noun formula) {
  gathered_memos_.emplace_back();
  const Noun tone = mink(subject, formula, Noun());
  const MemoCache gathered = std::move(gathered_memos_.back().general);
  gathered_memos_.pop_back();
  if (tone.is(failed)) return failed;
  Noun entries;
  if (tone.head().is_zero()) {
    gathered.for_each([&](MemoCache::Key key, Noun product) {
      entries = heap_.cell(KeptMemos::to_entry(heap_, key, product), entries);
    });
  }
  return heap_.cell(tone, entries);
}

// +mice sees none of the ship's entries. A hit would hide those beneath it, and its product would
// then differ between a warm ship and a replay.
Noun Runtime::find_kept_memo(Noun cache, MemoCache::Key key) {
  if (gathered_memos_.empty()) return kept_memos_.use(cache_named(cache), key);
  return gathered_memos_.back().of(cache_named(cache)).use(key);
}

// Under a scry gate, the product may depend on more than the key. But Arvo builds itself under
// one, and that is what +mice is after. So then it is enough that the gate has not been asked.
void Runtime::save_kept_memo(Noun cache, MemoCache::Key key, Noun product) {
  if (scry_gates_.is_cell() && (gathered_memos_.empty() || has_scried_)) return;
  kept_memos_.save(cache_named(cache), key, product);
  for (Gathered& gathered : gathered_memos_) {
    MemoCache& entries = gathered.of(cache_named(cache));
    if (entries.use(key).is(missing)) entries.save(key, product);
  }
}

Noun Runtime::scry(Noun reference, Noun path) {
  has_scried_ = true;
  if (scry_gates_.is_atom()) return failure_.crash();
  const Root question(heap_, heap_.cell(reference, path));
  const Noun gate = scry_gates_.head();
  const Level level(*this, scry_gates_.tail());
  const Noun answer = slam(gate, *question);
  if (answer.is(failed)) {
    failure_.leave_scry_gate();
    return failed;
  }
  if (answer.is_atom()) return failure_.block(question->tail());
  if (answer.tail().is_atom()) return failure_.bail("exit"_tas, "hunk"_tas, *question);
  return answer.tail().tail();
}

void Runtime::arm_poll() {
  Context& context = arena_.context();
  context.stack_limit = executor_->stack().limit();
  context.heap_limit = reinterpret_cast<uintptr_t>(heap_.collection_due_at());
  // These come after the store, so that a call for a poll in between is not lost.
  guards_.set_alarm();
  if (!interrupt_.load().is_zero() || linker_.is_sweep_due()) context.heap_limit = 0;
}

void Runtime::sweep() {
  std::vector<const Code*> running;
  executor_->walk(Executor::Frames::all, [&](const Site& site, Noun*) {
    if (running.empty() || running.back() != site.code) running.push_back(site.code);
  });
  linker_.sweep(running);
  heap_bytes_at_sweep_ = heap_.bytes_used();
}

Noun Runtime::poll(const Noun* frame) {
  Sampler* const sampler = arena_.context().sampler;
  if (sampler != nullptr) sampler->poll(*this, false);
  if (const Noun mote = interrupt_.exchange(Noun()); !mote.is_zero()) return failure_.bail(mote);
  if (guards_.is_overdue()) return failure_.bail("alrm"_tas);
  if (!executor_->stack().admits(frame)) return failure_.bail("meme"_tas);
  if (linker_.is_sweep_due() ||
      heap_.bytes_used() > 2 * heap_bytes_at_sweep_ + heap_growth_per_sweep) {
    sweep();
  }
  if (heap_.is_collection_due()) heap_.collect();
  if (heap_.bytes_used() > max_heap_bytes_) {
    heap_.collect(Depth::old);
    // Without room to spare, the ship would do little but collect.
    if (heap_.bytes_used() > max_heap_bytes_ / 5 * 4) return failure_.bail("meme"_tas);
  }
  arm_poll();
  if (sampler != nullptr) sampler->poll(*this, true);
  return {};
}

// Large atoms can fill the heap with no call in between, as when a recursion returns.
Noun Runtime::with_poll(Noun product, const Noun* frame) {
  if (std::bit_cast<uintptr_t>(*heap_.top_address()) < arena_.context().heap_limit) return product;
  const Root kept(heap_, product);
  return poll(frame).is(failed) ? failed : *kept;
}

Noun Runtime::jet_core(const Site& site, const Noun* frame) {
  return build_clue(heap_, site.code->frames[site.frame], site, frame);
}

Noun Runtime::finish_jet(JetResult result, const Site& site, const Noun* frame) {
  if (result.kind == JetResult::Kind::evil) return failure_.bail("evil"_tas);
  if (result.kind == JetResult::Kind::crash) {
    return result.noun.is_zero() ? failure_.crash()
                                 : failure_.bail("exit"_tas, "mean"_tas, result.noun);
  }
  const Noun core[max_arguments] = {jet_core(site, frame)};
  return run(*linker_.unjetted(core[0]), core);
}

void Runtime::slog(Noun message) const {
  if (options_.on_slog && message.is_cell()) options_.on_slog(message);
}

Noun Runtime::serve(const Site& site, Noun* frame) noexcept try {
  const Noun* arguments = arena_.context().arguments.data();
  const MemoCache::Key all(arguments, site.argument_count);
  switch (site.service) {
    case Service::jet: {
      // A product that fills the nursery by itself may be garbage by the next poll.
      const bool was_full = heap_.is_collection_due();
      const JetResult result = [&] {
        const Raised raised(is_in_jet_);
        return site.jet->run(heap_, arguments);
      }();
      is_sample_due_.store(false, std::memory_order_relaxed);  // A jet's time is not its caller's.
      if (is_checking_) [[unlikely]]
        slog(registry_.check(*site.jet, jet_core(site, frame), result));
      if (result.kind != JetResult::Kind::product) return finish_jet(result, site, frame);
      const bool is_poll_asked = arena_.context().heap_limit == 0;  // As by the profiler.
      return was_full || is_poll_asked ? with_poll(result.noun, frame) : result.noun;
    }
    case Service::find_memo:
      return memos_->use(all);
    case Service::save_memo:
      memos_->save(all.subspan(1), arguments[0]);
      return {};
    default:
      return serve_rare(site, frame, arguments);
  }
} catch (const JetStopped&) {
  return poll(frame);
} catch (const std::bad_alloc&) {
  return failure_.bail("meme"_tas);
} catch (...) {
  // An exception cannot pass through compiled code.
  thrown_ = std::current_exception();
  return failure_.bail("fail"_tas);
}

Noun Runtime::serve_rare(const Site& site, Noun* frame, const Noun* arguments) {
  const MemoCache::Key all(arguments, site.argument_count);
  switch (site.service) {
    case Service::poll:
      if (is_sample_due_.exchange(false))
        registry_.count_sample(linker_.nearest_label(*site.code->unit));
      return poll(frame);
    case Service::increment:
      return arguments[0].is_atom() ? with_poll(heap_.increment(arguments[0]), frame)
                                    : failure_.crash();
    case Service::slot:
      return failure_.or_crash(slot(arguments[0], arguments[1]));
    case Service::edit:
      return failure_.or_crash(heap_.edit(arguments[0], arguments[1], arguments[2]));
    case Service::bound_jet: {
      const Noun core = arguments[0];
      const Registration* registration = registry_.find(core);
      const Jet* jet = registration != nullptr ? registry_.bind(*registration, core) : nullptr;
      return Noun::direct(reinterpret_cast<uintptr_t>(jet));
    }
    case Service::declare: {
      const Noun core = arguments[0];
      const Registration* registration = registry_.declare(core, arguments[1]);
      // A root now has a better shape than any that it was stamped with.
      if (registration != nullptr && registration->parent == nullptr) core.cell()->stamp = 0;
      if (core.is_cell() && core.head().is_cell()) linker_.shapes().classify_core(core);
      return core;
    }
    case Service::slog:
      slog(arguments[0]);
      return {};
    case Service::read_clock:
      return Noun::direct(microseconds_now());
    case Service::report_time:
      slog(timing_message(heap_, microseconds_now() - arguments[0].value(), arguments[1]));
      return {};
    case Service::enter_loop:
      if (guards_.enter_loop(arguments[0], arguments[1])) return {};
      return failure_.bail("fail"_tas, "mean"_tas, arguments[2]);
    case Service::leave_loop:
      guards_.leave_loop();
      return {};
    case Service::enter_deadline:
      guards_.enter_deadline(ignores_deadlines_ ? Noun() : arguments[0]);
      return {};
    case Service::leave_deadline:
      guards_.leave_deadline();
      return {};
    case Service::find_kept_memo:
      return find_kept_memo(all.back(), all.first(2));
    case Service::save_kept_memo:
      save_kept_memo(all.back(), all.subspan(1, 2), all[0]);
      return {};
    case Service::drop_ford:
      kept_memos_.drop_ford();
      return {};
    case Service::walk:
      return Walker(*this, failure_).walk(arguments[0].head(), arguments[0].tail());
    case Service::mink:
      return mink(arguments[0], arguments[1], arguments[2]);
    case Service::mice: {
      const Noun outcome = mice(arguments[0], arguments[1]);
      if (outcome.is(failed)) return failed;
      std::vector<Noun> entries = *to_items(outcome.tail());
      return heap_.cell(outcome.head(), jets::to_map(heap_, entries));
    }
    case Service::scry:
      return scry(arguments[0], arguments[1]);
    default:
      return failure_.crash();
  }
}

}  // namespace fief
