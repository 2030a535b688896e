// Weighs a loom's garbage and, if there is enough, writes a new file without it.
//
// Saved nouns never change, so this runs on a thread of its own while events and saves go on. It
// remembers where each noun went. Catching up with a later save then costs only what that save
// added, and so does the switch to the new file.
#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "serf/loom_writer.hpp"

namespace fief {

class Compaction {
 public:
  enum class Cause : uint8_t {
    request,  // There is no weighing.
    growth,   // Duplicates count as garbage.
    time,
  };

  // `path` is that of the loom, which must stay mapped, and `root` is its newest.
  Compaction(std::filesystem::path path, const LoomRoot& root, Cause cause);

  // Tells of a save.
  void follow(const LoomRoot& root);
  [[nodiscard]] bool is_done() const { return is_done_; }
  [[nodiscard]] Cause cause() const { return cause_; }

  // Waits for the thread, and throws what it threw. Unless the loom was not worth compacting, gives
  // the root of a durable new file that has the newest snapshot.
  std::optional<LoomRoot> finish();
  // After `finish`: what the live nouns weighed, and how long the thread took.
  [[nodiscard]] uint64_t live_bytes() const { return live_bytes_; }
  [[nodiscard]] std::chrono::nanoseconds duration() const { return duration_; }

  // After `finish` has given a root. This puts the new file in the loom's place.
  void commit() { draft_->commit(); }
  [[nodiscard]] const Moves& moves() const { return *mover_; }

 private:
  void run(const std::stop_token& stop);
  void catch_up(const std::stop_token& stop);
  LoomRoot newest();

  std::filesystem::path path_;
  File old_file_;
  Cause cause_;
  std::mutex mutex_;
  LoomRoot newest_;

  uint64_t live_bytes_ = 0;
  std::optional<DraftFile> draft_;
  std::optional<LoomWriter> writer_;
  std::optional<Mover> mover_;
  uint64_t copied_number_ = 0;
  LoomRoot copied_;

  std::chrono::nanoseconds duration_{};
  std::exception_ptr failure_;
  std::atomic<bool> is_done_ = false;
  std::jthread thread_;
};

}  // namespace fief
