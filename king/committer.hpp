// Group commit. Events are staged as the serf answers them, and all that gather during one sync
// go into the next.
//
// Invariant, in event numbers: durable <= computed.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <string_view>
#include <thread>

#include "king/event_log.hpp"
#include "king/loop.hpp"

namespace fief {

// For the loop thread. Others may use the log only while durable() == computed().
// A failed commit throws, from these calls or from the loop.
class Committer {
 public:
  Committer(Loop& loop, EventLog& log);
  ~Committer();

  [[nodiscard]] uint64_t computed() const { return computed_; }
  [[nodiscard]] uint64_t durable() const { return durable_; }

  void stage(uint32_t mug, std::string_view writ);
  // Begins to commit what is staged, unless a commit is under way. The loop turns when it ends.
  void commit(bool is_serf_working);
  // Returns once everything staged is durable.
  void finish();
  // The same, and adds a mark, so that damage to those events will not be taken for a torn write.
  void seal();

 private:
  void serve();
  void collect(bool waits);

  EventLog& log_;
  uint64_t computed_;
  uint64_t durable_;
  Batch staged_;
  uint32_t handed_count_ = 0;  // Events given to the thread, and not yet collected.
  Waker waker_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_writing_ = false;  // While true, the log and the next two belong to the thread.
  Batch handed_;
  std::exception_ptr failure_;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace fief
