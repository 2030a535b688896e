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

void Machine::commit() {
  runtime_->registry_.commit();
  runtime_->uncommitted_memos_.for_each(
      [this](MemoCache::Key key, Noun product) { runtime_->kept_memos_.save(key, product); });
  runtime_->end_event();
}

void Machine::rollback() {
  runtime_->registry_.rollback();
  runtime_->end_event();
}

Noun Machine::save_memos() const {
  Heap& heap = runtime_->heap_;
  std::vector<Noun> entries;
  runtime_->kept_memos_.for_each([&](MemoCache::Key key, Noun product) {
    entries.push_back(heap.cell(heap.cell(key[1], key[0]), product));
  });
  return heap.list(entries);
}

void Machine::load_memos(Noun entries) {
  runtime_->kept_memos_.clear();
  for (; entries.is_cell(); entries = entries.tail()) {
    Noun key[2];
    Noun both;
    Noun product;
    if (unpack(entries.head(), both, product) && unpack(both, key[1], key[0])) {
      runtime_->kept_memos_.save(key, product);
    }
  }
}

void Machine::trim_memos() { runtime_->kept_memos_.drop_older_half(); }

void Machine::forget_code() {
  // The first sweep keeps what has been used since the one before.
  runtime_->sweep();
  runtime_->sweep();
}

void Machine::interrupt(Noun mote) {
  runtime_->interrupt_ = mote;
  runtime_->arena_.context().heap_limit = 0;
}

void Machine::cancel_interrupt() { runtime_->interrupt_ = Noun(); }

}  // namespace fief
