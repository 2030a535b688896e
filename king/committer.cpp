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
  staged_bytes_ += Batch::record_size(writ);
}

void Committer::commit(bool is_serf_working) {
  if (staged_.count() == 0 || handed_count_ != 0 || loss_) return;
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
  if (const uint32_t count = staged_.count(); count != 0 && !loss_) account(write(staged_), count);
}

std::optional<std::string> Committer::take_loss() {
  if (!loss_) return std::nullopt;
  staged_.clear();
  handed_.clear();
  computed_ = durable_;
  return std::exchange(loss_, std::nullopt);
}

Committer::Outcome Committer::write(Batch& batch) {
  const auto start = std::chrono::steady_clock::now();
  try {
    log_.append(batch);
  } catch (...) {
    return {{}, std::current_exception()};
  }
  return {std::chrono::steady_clock::now() - start, nullptr};
}

void Committer::account(const Outcome& outcome, uint32_t event_count) {
  try {
    if (outcome.failure) std::rethrow_exception(outcome.failure);
  } catch (const LogFull& full) {
    loss_ = full.what();
    return;
  }
  durable_ += event_count;
  ++commit_count_;
  commit_time_ += outcome.time;
}

void Committer::collect(bool waits) {
  std::unique_lock lock(mutex_);
  if (waits) changed_.wait(lock, [this] { return !is_writing_; });
  if (is_writing_ || handed_count_ == 0) return;
  account(outcome_, std::exchange(handed_count_, 0));
}

void Committer::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_writing_ || is_closing_; });
    if (is_closing_) return;
    lock.unlock();
    outcome_ = write(handed_);
    lock.lock();
    is_writing_ = false;
    lock.unlock();
    changed_.notify_all();
    waker_.wake();
  }
}

}  // namespace fief
