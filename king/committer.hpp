// Group commit. Events are staged as the serf answers them, and all that gather during one sync
// go into the next.
//
// Invariant, in event numbers: durable <= computed.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "king/event_log.hpp"
#include "king/loop.hpp"

namespace fief {

// For the loop thread. Others may use the log only while durable() == computed().
// A commit that fails, for any cause but a full disk, throws from these calls or from the loop.
class Committer {
 public:
  Committer(Loop& loop, EventLog& log);
  ~Committer();

  [[nodiscard]] uint64_t computed() const { return computed_; }
  [[nodiscard]] uint64_t durable() const { return durable_; }

  void stage(uint32_t mug, std::string_view writ);
  // Begins to commit what is staged, unless a commit is under way. The loop turns when it ends.
  void commit(bool is_serf_working);
  // Returns once everything staged is durable, or lost.
  void finish();
  // If the disk had no room for a commit, gives the cause and forgets all that is not durable.
  // Nothing more is committed until then.
  std::optional<std::string> take_loss();

  // Since this was made.
  [[nodiscard]] uint64_t staged_bytes() const { return staged_bytes_; }
  [[nodiscard]] uint64_t commit_count() const { return commit_count_; }
  [[nodiscard]] std::chrono::nanoseconds commit_time() const { return commit_time_; }

 private:
  struct Outcome {
    std::chrono::nanoseconds time{};
    std::exception_ptr failure;
  };

  Outcome write(Batch& batch);
  void account(const Outcome& outcome, uint32_t event_count);
  void serve();
  void collect(bool waits);

  EventLog& log_;
  uint64_t computed_;
  uint64_t durable_;
  Batch staged_;
  uint32_t handed_count_ = 0;  // Events given to the thread, and not yet collected.
  std::optional<std::string> loss_;
  uint64_t staged_bytes_ = 0;
  uint64_t commit_count_ = 0;
  std::chrono::nanoseconds commit_time_{};
  Waker waker_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_writing_ = false;  // While true, the log and the next two belong to the thread.
  Batch handed_;
  Outcome outcome_;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace fief
