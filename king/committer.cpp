#include "king/committer.hpp"

#include <utility>

namespace fief {
namespace {

constexpr size_t max_inline_bytes = size_t{64} << 10;

}  // namespace

Committer::Committer(Loop& loop, EventLog& log)
    : log_(log),
      computed_(log.last_event()),
      durable_(computed_),
      waker_(loop, [this] { collect(false); }) {}

Committer::~Committer() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Committer::stage(uint32_t mug, std::string_view writ) {
  staged_.add(mug, writ);
  ++computed_;
}

void Committer::commit(bool is_serf_working) {
  if (staged_.count() == 0 || handed_count_ != 0) return;
  // With nothing for the sync to overlap, the thread would only add two wake-ups to the wait.
  if (!is_serf_working && staged_.size() <= max_inline_bytes) return finish();

  if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
  handed_count_ = staged_.count();
  {
    const std::lock_guard lock(mutex_);
    std::swap(staged_, handed_);
    is_writing_ = true;
  }
  changed_.notify_all();
}

void Committer::finish() {
  if (handed_count_ != 0) collect(true);
  if (staged_.count() != 0) log_.append(staged_);
  durable_ = computed_;
}

void Committer::seal() {
  finish();
  log_.append(staged_);
}

void Committer::collect(bool waits) {
  std::unique_lock lock(mutex_);
  if (waits) changed_.wait(lock, [this] { return !is_writing_; });
  if (is_writing_) return;
  if (failure_) std::rethrow_exception(failure_);
  durable_ += std::exchange(handed_count_, 0);
}

void Committer::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_writing_ || is_closing_; });
    if (is_closing_) return;
    lock.unlock();
    try {
      log_.append(handed_);
    } catch (...) {
      failure_ = std::current_exception();
    }
    lock.lock();
    is_writing_ = false;
    lock.unlock();
    changed_.notify_all();
    waker_.wake();
  }
}

}  // namespace fief
