// A model of a folder on a disk that keeps only the promises in common/file.hpp.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "tests/crash/journal.hpp"

namespace fief::crash {

// Which of the changes that were never synced reach the disk all the same.
enum class Survivors : uint8_t {
  none,
  all,
  names,
  contents,
  some,  // Any of them, and any of a write's sectors.
};

class Disk {
 public:
  // Takes all that is in `folder` to be durable.
  explicit Disk(const std::filesystem::path& folder);

  [[nodiscard]] bool is_synced() const { return unsynced_.empty(); }
  // Ignores a change to something outside the folder.
  void apply(const Entry& entry);
  [[nodiscard]] Disk after_power_loss(Survivors survivors, std::mt19937_64& random) const;

  // Makes `folder` hold what a process would now see. Changes made there can then be applied.
  void restore(const std::filesystem::path& folder);
  // The same view, as a line for each name, with a hash of its contents.
  [[nodiscard]] std::string listing() const;

 private:
  struct Node {
    std::filesystem::file_type type;
    std::shared_ptr<std::string> bytes = std::make_shared<std::string>();  // Copied on write.
  };
  // Entries and names within the model have indexes of `nodes_` in place of inode numbers.
  using Visitor = std::function<void(const std::filesystem::path& path, uint64_t node)>;

  uint64_t add_node(uint64_t inode, std::filesystem::file_type type);
  void load(const std::filesystem::path& path, uint64_t directory);
  void persist(const Entry& change);
  void persist_some_sectors(const Entry& write, std::mt19937_64& random);
  void sync(uint64_t node, bool has_failed);
  [[nodiscard]] Disk as_seen() const;
  void walk(const std::filesystem::path& path, uint64_t directory, const Visitor& visit) const;

  std::vector<Node> nodes_;  // The first stands for anything unknown, and the second is the folder.
  std::map<Entry::Name, uint64_t> names_;
  std::map<uint64_t, uint64_t> nodes_by_inode_;
  std::vector<std::shared_ptr<const Entry>> unsynced_;
};

}  // namespace fief::crash
