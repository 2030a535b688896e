// Loaded into real kings and serfs, this sits in the seam of common/file_change.hpp. It adds each
// change to the journal that FIEF_CRASH_JOURNAL names, and fails those that the journal says to.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <mutex>

#include "tests/crash/journal.hpp"

namespace fief::crash {
namespace {

using Kind = FileChange::Kind;

// Opened before `main`, and so before any sandbox. Never closed, since threads may outlive `main`.
Journal& journal = *new Journal(std::getenv("FIEF_CRASH_JOURNAL"));

Entry::Name name_at(const std::string& path) {
  const size_t start = path.rfind('/') + 1;
  return {inode_at(path.substr(0, start) + "."), path.substr(start)};
}

bool is_sync(Kind kind) { return kind == Kind::sync || kind == Kind::sync_directory; }

bool must_fail(const Entry& entry) {
  Fault& fault = journal->fault;
  const bool takes_room = entry.kind == Kind::write || entry.kind == Kind::append ||
                          entry.kind == Kind::allocate || entry.kind == Kind::make_directory ||
                          (entry.kind == Kind::open && entry.file == 0);
  if (fault.code == 0 || (fault.code == ENOSPC ? !takes_room : fault.has_struck)) return false;
  if (fault.changes_before == 0) return fault.has_struck = true;
  --fault.changes_before;
  return false;
}

int64_t record(const FileChange& change, ApplyFileChange* apply, uint64_t open_file) {
  Entry entry{.kind = change.kind, .file = open_file, .offset = change.offset + change.size};
  if (change.descriptor < 0) {
    entry.file = inode_at(change.path);
    entry.name = name_at(change.path);
    if (change.kind == Kind::make_directory && entry.file != 0) return apply(change);
  }
  if (change.kind == Kind::rename) entry.old_name = name_at(change.from);
  if (must_fail(entry)) {
    entry.has_failed = true;
    journal.add(entry);
    errno = journal->fault.code;
    return -1;
  }
  // Only the model of the disk needs to know of a sync.
  const int64_t result = is_sync(change.kind) ? 0 : apply(change);
  if (result < 0) return result;

  if (change.kind == Kind::open && entry.file != 0) {
    if ((change.flags & O_TRUNC) == 0) return result;
    entry.kind = Kind::truncate;
  }
  if (change.descriptor < 0) entry.file = inode_at(change.path);
  if (change.kind == Kind::append) entry.offset = lseek(change.descriptor, 0, SEEK_CUR) - result;
  entry.bytes = change.kind == Kind::symlink ? change.from : change.bytes.substr(0, result);
  journal.add(std::move(entry));
  return result;
}

}  // namespace
}  // namespace fief::crash

int64_t fief::fief_intercept_file_change(const FileChange& change, ApplyFileChange* apply) {
  using crash::journal;
  struct stat status {};
  if (fstat(change.descriptor, &status) == 0 && !S_ISREG(status.st_mode) &&
      !S_ISDIR(status.st_mode)) {
    return apply(change);
  }
  if (change.kind == FileChange::Kind::clone) {
    errno = EOPNOTSUPP;
    return -1;
  }
  // Anything that is released too early has this long to reach the client.
  if (crash::is_sync(change.kind) && journal->are_syncs_slow) usleep(2000);
  const std::lock_guard lock(journal);
  return crash::record(change, apply, crash::inode_of(status));
}
