// What a serf holds between writs, and its two forms on disk: the snapshot and the rock.
#pragma once

#include <cstdint>
#include <filesystem>

#include "common/mug.hpp"
#include "serf/engine.hpp"
#include "serf/kernel.hpp"
#include "serf/loom.hpp"

namespace fief {

class State {
 public:
  // Starts from the rock of `rock_event`; if that is 0, from the snapshot; without one, empty.
  State(Engine& engine, Loom& loom, std::filesystem::path directory, uint64_t rock_event);

  Kernel& kernel() { return kernel_; }
  // The number of the last event, and the kernel's mug after it. Both are 0 with no kernel.
  [[nodiscard]] uint64_t event() const { return event_; }
  [[nodiscard]] uint32_t mug() const { return kernel_.exists() ? fief::mug(kernel_.core()) : 0; }

  // Ends `event_count` events that have led to `core`.
  void advance(Noun core, uint64_t event_count);

  // Each of these two moves nouns; see Loom.
  void spill();
  void save();
  void write_rock() const;

 private:
  Snapshot snapshot();
  void load(const Snapshot& snapshot);
  void load_rock(Noun rock);

  Engine& engine_;
  Loom& loom_;
  std::filesystem::path directory_;
  Kernel kernel_;
  uint64_t event_ = 0;
  uint64_t spilled_event_ = 0;
  Root saved_memos_;
};

}  // namespace fief
