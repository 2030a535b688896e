// A serf for work on a pier that is not the running of its ship. Every call blocks.
#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>

#include "king/descriptors.hpp"
#include "king/pier.hpp"
#include "king/serf_link.hpp"

namespace fief {

// Our own serf, which prints nothing of the kernel's, in this directory.
SerfOptions own_serf_in(const std::filesystem::path& directory);

// A directory for a serf whose snapshot is not to be kept. It needs no lock on the pier.
class Scratch {
 public:
  explicit Scratch(const PierFolder& pier) : pier_(pier), folder_(pier.make_scratch()) {}
  ~Scratch() { try_remove_tree(folder_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] SerfOptions empty_serf() const { return own_serf_in(folder_ / "serf"); }
  // A serf that reads the pier's snapshot, even as the ship adds to it, and saves nothing.
  [[nodiscard]] SerfOptions serf_sharing_snapshot() const;

 private:
  const PierFolder& pier_;
  std::filesystem::path folder_;
};

class Replica {
 public:
  // Returns once the serf has replayed `history`, which must outlive this object. With `stop`, this
  // is work in the background: it prints nothing, and throws when it is told to stop. Without,
  // SIGINT and SIGTERM do that, so that drafts are removed.
  Replica(const History& history, SerfOptions serf, const std::stop_token& stop = {});

  Heap& heap() { return heap_; }
  [[nodiscard]] uint64_t event() const { return event_; }

  // The reply without its tag. It lasts until the next call. Throws if the serf dies.
  Noun ask(Noun writ);
  // The answer to [%quiz topic argument].
  Noun quiz(Noun topic, Noun argument = {});
  void save();
  // Saves too. The rock is in the serf's directory.
  Rock cram();

 private:
  template <typename Condition>
  void run_until(const Condition& is_met);

  BrokenPipeGuard guard_;
  Loop loop_;
  Heap heap_;
  std::unique_ptr<Console> console_;
  Waker stopper_;
  std::stop_callback<Callback> on_stop_;
  std::deque<Signal> signals_;
  uint64_t event_;
  std::optional<Root> reply_;
  SerfLink link_;
};

}  // namespace fief
