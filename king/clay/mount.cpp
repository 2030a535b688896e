#include "king/clay/mount.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <set>
#include <utility>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/jam.hpp"
#include "king/console.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

// An index is the jam of [version (list [file hash])].
constexpr uint64_t index_version = 1;
// In place of a hash: a commit was cut short, so Clay may have any version of the file, or none.
constexpr uint64_t in_doubt = 0;

// Longer than a tick of the clock that made this stamp. A file that is younger may change unseen.
// A clock that keeps fractions ticks every 10 ms at least, and the coarsest every two seconds.
std::chrono::milliseconds settling_time(Stamp stamp) {
  using namespace std::chrono_literals;
  return stamp.changed_at % 1s != 0s ? 50ms : 3000ms;
}

std::optional<uint64_t> hash_of(std::optional<std::string_view> contents) {
  if (!contents) return std::nullopt;
  return XXH3_64bits(contents->data(), contents->size());
}

fs::path index_folder(const Surroundings& around) { return around.pier / ".fief" / "mounts"; }

// The same name with the extension of an index. It is escaped as a file's would be.
fs::path index_name(const std::string& knot) { return file_name_of({knot, "jam"}); }

// Of a (unit mime).
std::optional<std::string> contents_of(Noun mime) {
  if (mime.is_zero()) return std::nullopt;
  Noun some, type, size, data;
  if (!unpack(mime, some, type, size, data) || data.is_cell()) throw Error("it is malformed");
  require_committable(to_u64(size).value_or(UINT64_MAX));
  std::string bytes = *to_text(data);
  bytes.resize(size.value());
  return bytes;
}

}  // namespace

Mount::Mount(const Surroundings& around, Noun name)
    : around_(around),
      knot_(knots_of(around.heap.tuple(name, 0))[0]),
      folder_name_(index_name(knot_).stem()),
      pier_(around.pier) {
  load();
}

void Mount::load() {
  const auto bytes = read_desk_file(index_folder(around_) / index_name(knot_));
  if (!bytes) return;
  Noun version, rows, file, hash;
  const bool is_ours = unpack(try_cue(around_.heap, *bytes).value_or(Noun()), version, rows) &&
                       to_u64(version) == index_version;
  for (; is_ours && rows.is_cell() && unpack(rows.head(), file, hash); rows = rows.tail()) {
    index_.emplace(to_text(file).value_or(""), to_u64(hash).value_or(in_doubt));
  }
  if (is_ours && rows.is_zero()) return;
  index_.clear();
  say(fmt::format("the index of {} is unreadable; the next commit sends every file", folder_name_));
}

void Mount::save() {
  Heap& heap = around_.heap;
  Noun rows;
  const auto add = [&](const std::string& file, uint64_t hash) {
    rows = heap.cell(heap.tuple(file, hash), rows);
  };
  for (const auto& [file, hash] : index_) {
    if (!offered_.contains(file)) add(file, hash);
  }
  for (const auto& [file, hash] : offered_) add(file, in_doubt);
  pier_.sync();
  create_directories_durably(index_folder(around_));
  write_file_durably(index_folder(around_) / index_name(knot_),
                     jam(heap.tuple(index_version, rows)));
}

Mount::Hash Mount::agreed_hash(const std::string& file) const {
  const auto found = index_.find(file);
  return found == index_.end() ? Hash() : found->second;
}

void Mount::agree(const std::string& file, Hash hash) {
  if (hash) {
    index_[file] = *hash;
  } else {
    index_.erase(file);
    last_read_.erase(file);
  }
}

void Mount::update(Noun changes) {
  bool is_echo = false;
  for (; changes.is_cell() && changes.head().is_cell(); changes = changes.tail()) {
    std::string file = "a file of " + folder_name_;
    try {
      Knots path = knots_of(changes.head().head());
      path.insert(path.begin(), knot_);
      file = slashed_name(path);
      file = file_name_of(std::move(path));
      // Clay may have tidied what it was sent. The file stays as its author wrote it.
      if (expects_echo_ && offered_.contains(file)) {
        is_echo = true;
      } else {
        update_file(file, contents_of(changes.head().tail()));
      }
    } catch (const Error& error) {
      say(fmt::format("did not update {}: {}", file, error.what()));
    }
  }
  if (is_echo) {
    for (const auto& [file, hash] : std::exchange(offered_, {})) agree(file, hash);
  }
  save();
}

void Mount::update_file(const std::string& file, const std::optional<std::string>& contents) {
  const Hash wanted = hash_of(contents);
  const Hash found = hash_of(read_desk_file(around_.pier / file));
  if (found == wanted) return agree(file, wanted);
  if (found && found != agreed_hash(file)) {
    say(
        fmt::format("kept your uncommitted {}, which the ship has {}; |commit sends yours, or copy "
                    "the ship's over it",
                    file, contents ? "another version of" : "deleted"));
  } else if (contents) {
    pier_.write(file, *contents);
  } else {
    pier_.remove(file);
  }
  agree(file, wanted);
}

bool Mount::is_unchanged(const std::string& file, Stamp stamp) const {
  const auto found = last_read_.find(file);
  return found != last_read_.end() && found->second == std::pair(stamp, agreed_hash(file));
}

Noun Mount::offer() {
  Noun changes;
  std::map<std::string, Hash> offered;
  const auto add = [&](const std::string& file, std::optional<std::string_view> contents) {
    Knots path = path_of(file);
    path.erase(path.begin());
    changes = around_.heap.cell(change_noun(around_.heap, path, contents), changes);
    offered.emplace(file, hash_of(contents));
    return contents.value_or("").size();
  };

  std::set<std::string> seen;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto compare = [&](const std::string& file, Stamp stamp) -> size_t {
    seen.insert(file);
    if (is_unchanged(file, stamp)) return 0;
    const std::string contents = read_file(around_.pier / file);
    const Hash hash = hash_of(contents);
    if (hash != agreed_hash(file)) return add(file, contents);
    if (stamp.changed_at + settling_time(stamp) < now) last_read_[file] = {stamp, hash};
    return 0;
  };
  Scan scan{around_.pier, compare, [&](const std::string& file) { return index_.contains(file); }};
  scan.take(folder_name_);
  for (const auto& [file, hash] : index_) {
    // A mount of one file puts it beside the folders.
    if (file.find('/') == std::string::npos) scan.take(file);
    if (seen.contains(file)) continue;
    // What could not be looked at has not been deleted.
    fs::path part = file;
    while (part.has_relative_path() && !scan.skipped.contains(part)) part = part.parent_path();
    if (part.empty()) add(file, std::nullopt);
  }

  // |autocommit comes every second, and should not say the same thing each time.
  if (!offered.empty() || scan.skipped != last_skipped_) {
    for (const auto& [file, reason] : scan.skipped)
      say(fmt::format("skipped {}: {}", file, reason));
  }
  last_skipped_ = std::move(scan.skipped);
  offered_ = std::move(offered);
  if (!offered_.empty()) save();
  return changes;
}

void Mount::close_offer() {
  expects_echo_ = false;
  if (!std::exchange(offered_, {}).empty()) save();
}

void Mount::remove() {
  // The index goes first, so that a crash leaves spare files rather than the look of deletions.
  remove_tree(index_folder(around_) / index_name(knot_));
  if (!index_.empty()) sync_directory(index_folder(around_));
  for (const auto& [file, hash] : index_) {
    try {
      const Hash found = hash_of(read_desk_file(around_.pier / file));
      if (found && found != hash) throw Error("it has changes that were not committed");
      pier_.remove(file);
    } catch (const Error& error) {
      say(fmt::format("kept {}: {}", file, error.what()));
    }
  }

  const fs::path folder = around_.pier / folder_name_;
  std::error_code absent;
  if (!fs::is_directory(fs::symlink_status(folder, absent))) return;
  const auto name_stray = [&](const std::string& file, Stamp /*stamp*/) {
    if (!index_.contains(file)) say(fmt::format("kept {}: it was never committed", file));
    return size_t{0};
  };
  Scan strays{around_.pier, name_stray};
  strays.take(folder_name_);
  for (const auto& [file, reason] : strays.skipped) name_stray(file, {});
  for (const std::string& left : strays.folders) {
    // Not one that lies through a link.
    if (fs::canonical(around_.pier / left, absent) == fs::canonical(around_.pier, absent) / left) {
      pier_.remove(left);
    }
  }
  if (fs::exists(folder, absent)) {
    say(fmt::format("{} is unmounted; delete it when you no longer need what is left in it",
                    folder.string()));
  }
}

void Mount::forget_others(const Surroundings& around, Noun names) {
  std::set<fs::path> kept;
  for (; names.is_cell(); names = names.tail()) {
    kept.insert(index_name(to_text(names.head()).value_or("")));
  }
  std::error_code absent;
  const std::vector<fs::path> indexes(fs::directory_iterator(index_folder(around), absent), {});
  for (const fs::path& index : indexes) {
    if (!kept.contains(index.filename())) remove_tree(index);
  }
}

void Mount::say(const std::string& text) const { around_.console.notice("clay: " + text); }

}  // namespace fief
