#include "serf/nock/machine.hpp"

#include "serf/nock/runtime.hpp"

namespace fief {

Backend default_backend() {
#ifdef __x86_64__
  return Backend::native;
#else
  return Backend::interpreter;
#endif
}

Machine::Machine(Heap& heap, Registry& registry, MachineOptions options)
    : runtime_(std::make_unique<Runtime>(heap, registry, std::move(options))) {}

Machine::~Machine() = default;

NockResult Machine::nock(Noun subject, Noun formula) {
  return runtime_->compute([&] { return runtime_->nock(subject, formula); });
}

NockResult Machine::pull(Noun core, uint64_t axis) {
  return nock(core, runtime_->heap_.tuple(9, axis, 0, 1));
}

NockResult Machine::slam(Noun gate, Noun sample) {
  return runtime_->compute([&] { return runtime_->slam(gate, sample); });
}

NockResult Machine::mink(Noun subject, Noun formula, Noun scry_gate) {
  return runtime_->compute([&] { return runtime_->mink(subject, formula, scry_gate); });
}

NockResult Machine::mice(Noun subject, Noun formula) {
  return runtime_->compute([&] { return runtime_->mice(subject, formula); });
}

void Machine::commit() {
  runtime_->registry_.commit();
  runtime_->kept_memos_.commit();
  runtime_->memos_->clear();
}

void Machine::rollback() {
  runtime_->registry_.rollback();
  runtime_->kept_memos_.rollback();
  runtime_->memos_->clear();
}

Noun Machine::save_memos() const { return runtime_->kept_memos_.to_list(runtime_->heap_); }

void Machine::load_memos(Noun entries) { runtime_->kept_memos_.load(entries); }

void Machine::trim_memos() { runtime_->kept_memos_.trim(); }

void Machine::forget_code() {
  // The first sweep keeps what has been used since the one before.
  runtime_->sweep();
  runtime_->sweep();
}

void Machine::renew() {
  // Each of these holds on to the runtime.
  if (runtime_->arena_.context().sampler != nullptr || runtime_->options_.write_perf_map) {
    return forget_code();
  }
  Heap& heap = runtime_->heap_;
  Registry& registry = runtime_->registry_;
  MachineOptions options = runtime_->options_;
  KeptMemos memos = std::move(runtime_->kept_memos_);
  runtime_.reset();
  runtime_ = std::make_unique<Runtime>(heap, registry, std::move(options));
  runtime_->kept_memos_ = std::move(memos);
}

void Machine::interrupt(Noun mote) {
  runtime_->interrupt_ = mote;
  request_poll();
}

void Machine::request_poll() { runtime_->arena_.context().heap_limit = 0; }

void Machine::request_sample() {
  runtime_->is_sample_due_ = true;
  request_poll();
}

void Machine::set_sampler(Sampler* sampler) { runtime_->arena_.context().sampler = sampler; }

void Machine::ignore_deadlines(bool ignores) { runtime_->ignores_deadlines_ = ignores; }

void Machine::cancel_interrupt() { runtime_->interrupt_ = Noun(); }

}  // namespace fief
