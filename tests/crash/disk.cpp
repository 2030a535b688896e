#include "tests/crash/disk.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <set>

#include "common/file.hpp"

namespace fief::crash {
namespace {

namespace fs = std::filesystem;
using Kind = FileChange::Kind;

constexpr uint64_t sector_bytes = 512;
constexpr uint64_t root = 1;

bool changes_names(const Entry& change) { return change.kind >= Kind::open; }
bool is_write(const Entry& change) {
  return change.kind == Kind::write || change.kind == Kind::append;
}

// The changes to one name reach the disk in order. Adds those of `change` to `names`.
void add_names(std::set<Entry::Name>& names, const Entry& change) {
  names.insert(change.name);
  if (change.kind == Kind::rename) names.insert(change.old_name);
}

bool touches(const Entry& change, const std::set<Entry::Name>& names) {
  return names.contains(change.name) || names.contains(change.old_name);
}

}  // namespace

Disk::Disk(const fs::path& folder) : nodes_(1) {
  load(folder, add_node(inode_at(folder), fs::file_type::directory));
}

uint64_t Disk::add_node(uint64_t inode, fs::file_type type) {
  nodes_.push_back({type});
  return nodes_by_inode_[inode] = nodes_.size() - 1;
}

void Disk::load(const fs::path& path, uint64_t directory) {
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    const fs::file_type type = entry.symlink_status().type();
    if (type == fs::file_type::socket) continue;
    const uint64_t inode = inode_at(entry.path());
    const uint64_t node =
        nodes_by_inode_.contains(inode) ? nodes_by_inode_[inode] : add_node(inode, type);
    names_[{directory, entry.path().filename()}] = node;
    if (type == fs::file_type::directory) {
      load(entry, node);
    } else {
      *nodes_[node].bytes =
          entry.is_symlink() ? fs::read_symlink(entry).string() : read_file(entry);
    }
  }
}

void Disk::apply(const Entry& entry) {
  Entry change = entry;
  for (uint64_t* number : {&change.file, &change.name.directory, &change.old_name.directory}) {
    *number = nodes_by_inode_[*number];
  }
  if (entry.kind == Kind::sync || entry.kind == Kind::sync_directory) {
    if (change.file != 0) sync(change.file, entry.has_failed);
    return;
  }
  if (entry.has_failed) return;
  if (entry.kind == Kind::open) change.file = add_node(entry.file, fs::file_type::regular);
  if (entry.kind == Kind::make_directory)
    change.file = add_node(entry.file, fs::file_type::directory);
  if (entry.kind == Kind::symlink) {
    change.file = add_node(entry.file, fs::file_type::symlink);
    *nodes_.back().bytes = entry.bytes;
  }
  if ((changes_names(change) ? change.name.directory : change.file) == 0) return;
  unsynced_.push_back(std::make_shared<const Entry>(std::move(change)));
}

// Linux marks pages clean when it fails to write them, so no later sync makes up for a failed one.
void Disk::sync(uint64_t node, bool has_failed) {
  if (has_failed) {
    std::erase_if(unsynced_, [&](auto& each) { return is_write(*each) && each->file == node; });
    return;
  }
  std::set<Entry::Name> names;
  std::vector<std::shared_ptr<const Entry>> synced;
  for (size_t index = unsynced_.size(); index-- > 0;) {
    const Entry& change = *unsynced_[index];
    if (changes_names(change)) {
      const bool is_here = change.name.directory == node || change.old_name.directory == node;
      if (!is_here && !touches(change, names)) continue;
      add_names(names, change);
    } else if (change.file != node) {
      continue;
    }
    synced.push_back(std::move(unsynced_[index]));
  }
  std::erase(unsynced_, nullptr);
  for (; !synced.empty(); synced.pop_back()) persist(*synced.back());
}

void Disk::persist(const Entry& change) {
  if (changes_names(change)) {
    names_.erase(change.old_name);
    names_.erase(change.name);
    if (change.file != 0) names_[change.name] = change.file;
    return;
  }
  auto& bytes = nodes_[change.file].bytes;
  if (bytes.use_count() > 1) bytes = std::make_shared<std::string>(*bytes);
  const uint64_t end = change.offset + change.bytes.size();
  if (change.kind == Kind::truncate || end > bytes->size()) bytes->resize(end);
  bytes->replace(change.offset, change.bytes.size(), change.bytes);
}

// The new size may reach the disk without the bytes.
void Disk::persist_some_sectors(const Entry& write, std::mt19937_64& random) {
  const uint64_t end = write.offset + write.bytes.size();
  if (random() % 2 == 0) persist({.kind = Kind::allocate, .file = write.file, .offset = end});
  const uint64_t cut = random() % 2 == 0 ? end : write.offset + random() % write.bytes.size();
  const uint64_t odds = cut == end ? 2 + random() % 8 : UINT64_MAX;
  for (uint64_t at = write.offset; at <= cut && at < end; at += sector_bytes - at % sector_bytes) {
    if (random() % odds == 0) continue;
    persist({.kind = Kind::write,
             .file = write.file,
             .offset = at,
             .bytes = write.bytes.substr(at - write.offset, sector_bytes - at % sector_bytes)});
  }
}

Disk Disk::after_power_loss(Survivors survivors, std::mt19937_64& random) const {
  Disk after = *this;
  after.unsynced_.clear();
  std::set<Entry::Name> stale_names;
  for (const auto& change : unsynced_) {
    const Survivors group = changes_names(*change) ? Survivors::names : Survivors::contents;
    const bool is_by_chance = survivors == Survivors::some;
    const bool survives =
        is_by_chance ? random() % 2 == 0 : survivors == Survivors::all || survivors == group;
    if (survives && !touches(*change, stale_names)) {
      after.persist(*change);
    } else if (changes_names(*change)) {
      add_names(stale_names, *change);
    } else if (is_by_chance && is_write(*change) && random() % 4 != 0) {
      after.persist_some_sectors(*change, random);
    }
  }
  return after;
}

Disk Disk::as_seen() const {
  std::mt19937_64 unused;
  return after_power_loss(Survivors::all, unused);
}

void Disk::walk(const fs::path& path, uint64_t directory, const Visitor& visit) const {
  const auto end = names_.lower_bound({directory + 1});
  for (auto each = names_.lower_bound({directory}); each != end; ++each) {
    visit(path / each->first.text, each->second);
    walk(path / each->first.text, each->second, visit);
  }
}

void Disk::restore(const fs::path& folder) {
  fs::remove_all(folder);
  fs::create_directory(folder);
  nodes_by_inode_ = {{inode_at(folder), root}};
  std::map<uint64_t, fs::path> written;
  const Disk seen = as_seen();
  seen.walk(folder, root, [&](const fs::path& path, uint64_t index) {
    const Node& node = seen.nodes_[index];
    if (node.type == fs::file_type::directory) {
      ensure(mkdir(path.c_str(), S_IRWXU) == 0, "cannot restore a directory");
    } else if (node.type == fs::file_type::symlink) {
      create_symbolic_link(*node.bytes, path);
    } else if (const auto [first, is_first] = written.try_emplace(index, path); is_first) {
      File(path, O_WRONLY | O_CREAT).write(*node.bytes);
    } else {
      fief::create_hard_link(first->second, path);
    }
    nodes_by_inode_[inode_at(path)] = index;
  });
}

std::string Disk::listing() const {
  std::string text;
  const Disk seen = as_seen();
  seen.walk("", root, [&](const fs::path& path, uint64_t index) {
    const std::string& bytes = *seen.nodes_[index].bytes;
    text += fmt::format("{} {} {:x}\n", path.string(), bytes.size(),
                        XXH3_64bits(bytes.data(), bytes.size()));
  });
  return text;
}

}  // namespace fief::crash
