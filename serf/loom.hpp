// The loom: an append-only file of nouns, mapped as the heap's oldest space.
//
// Invariant: the newest root on disk reaches only bytes that were synced before it was written,
// and those are never written again. So a crash at any moment leaves a whole snapshot.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <thread>

#include "common/heap.hpp"
#include "serf/compaction.hpp"
#include "serf/loom_mapping.hpp"

namespace fief {

// The disk would not take new nouns, or a new file. No harm is done, and the loom can be used.
class SaveRefused : public FileError {
 public:
  explicit SaveRefused(const FileError& cause) : FileError(cause) {}
};

// A process has one loom, which must outlive every noun that was in a snapshot.
class Loom {
 public:
  // Makes the loom's folder under `directory` if need be, and locks it.
  Loom(const std::filesystem::path& directory, bool is_read_only);
  ~Loom();

  // Maps the newest sound snapshot, if there is a file. Throws UnusableLoom if it has none.
  // Unless this is called, the first save replaces the file.
  std::optional<Snapshot> load();
  // In place of `load`: gives the noun in a jammed file, without using the heap.
  Noun load_jam(const std::filesystem::path& path);

  // Each of these three moves nouns.

  // Takes the snapshot's nouns out of the heap and into the file, where they cost no private
  // memory. No root reaches them, so a restart does not find them. It fails with SaveRefused.
  Snapshot spill(Heap& heap, const Snapshot& snapshot);
  // Spills them, and makes the snapshot durable. After any other failure than that, the earlier
  // one is in force, and this object cannot be used again.
  void save(Heap& heap, const Snapshot& snapshot);
  // Switches to a compacted file, if one is ready. False if a thread may still be at work.
  bool settle(Heap& heap);

  // Makes the next save write a new file, with no garbage and no duplicates.
  void compact_at_next_save() { wants_compaction_ = true; }
  // Gives up the file's pages, which come back as they are used.
  void release_pages() const;

  // If so, it must be neither spilled to nor saved.
  [[nodiscard]] bool is_read_only() const { return is_read_only_; }
  [[nodiscard]] uint64_t file_bytes() const { return mapping_ ? end_.length : 0; }
  [[nodiscard]] std::filesystem::path folder() const { return path_.parent_path(); }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] const File& file() const { return draft_ ? draft_->file() : file_; }
  void open_file();
  void map_new_file();
  void prepare_to_write();
  void start_compaction_if_due();
  void finish_compaction(Heap& heap);

  std::filesystem::path path_;
  bool is_read_only_;
  File lock_;
  File file_;
  std::optional<DraftFile> draft_;  // In place of `file_`, until the first save.
  std::optional<LoomMapping> mapping_;
  LoomRoot root_;
  LoomEnd end_;  // Past the root's after a spill.
  bool has_written_ = false;

  bool wants_compaction_ = false;
  Clock::time_point next_weighing_;
  std::unique_ptr<Compaction> compaction_;
  std::jthread disposal_;
};

}  // namespace fief
