// The loom: an append-only file of nouns, mapped as the heap's oldest space.
//
// Invariant: the newest root on disk reaches only bytes that were synced before it was written,
// and those are never written again. So a crash at any moment leaves a whole snapshot.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "common/heap.hpp"
#include "serf/loom_format.hpp"

namespace boost::interprocess {
class file_mapping;
class mapped_region;
}  // namespace boost::interprocess

namespace fief {

// A process has one loom, which must outlive every noun that was in a snapshot.
class Loom {
 public:
  // Makes the loom's folder under `directory` if need be, and locks it.
  explicit Loom(const std::filesystem::path& directory);
  ~Loom();

  // Checks and maps the newest sound snapshot, if there is a file. Throws UnusableLoom if it has
  // none. Unless this is called, the first save replaces the file.
  std::optional<Snapshot> load();

  // Moves nouns. After a failure the file is as it was, but this object cannot be used again.
  void save(Heap& heap, Snapshot snapshot);

  // Makes the next save write a new file, with no garbage and no duplicates.
  void compact_at_next_save() { wants_compaction_ = true; }

  [[nodiscard]] uint64_t file_bytes() const { return file_.is_open() ? root_.length : 0; }

 private:
  bool is_mostly_garbage(const Snapshot& snapshot);
  void rewrite(Heap& heap, Snapshot snapshot);
  void append(Heap& heap, Snapshot snapshot);
  void open_mapping();
  void map_from(uint64_t offset);

  std::filesystem::path path_;
  std::filesystem::path draft_path_;
  File lock_;
  File file_;
  LoomRoot root_;
  bool wants_compaction_ = false;
  std::unique_ptr<boost::interprocess::file_mapping> mapping_;
  std::vector<boost::interprocess::mapped_region> regions_;
};

}  // namespace fief
