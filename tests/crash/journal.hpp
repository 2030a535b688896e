// What real kings and serfs did to their files, and what their client saw, in one order.
//
// The journal is a file that all of them map. The interceptor, which they load with LD_PRELOAD,
// holds its lock around each change.
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "common/file_change.hpp"

namespace fief::crash {

// The number by which the journal knows a file or a directory.
inline uint64_t inode_of(const struct stat& status) { return status.st_ino ^ status.st_dev << 40; }
// 0 if there is nothing at `path`.
uint64_t inode_at(const std::string& path);

struct Entry {
  struct Name {
    uint64_t directory = 0;
    std::string text = {};

    bool operator<(const Name& other) const {
      return std::tie(directory, text) < std::tie(other.directory, other.text);
    }
  };

  FileChange::Kind kind = {};
  bool has_failed = false;
  uint64_t released = 0;  // The last put that the client had heard of when this change was made.
  uint64_t file = 0;
  uint64_t offset = 0;  // Or the size.
  Name name = {};
  Name old_name = {};
  std::string bytes = {};
};

struct Fault {
  int code = 0;  // An errno value. ENOSPC lasts, for changes that take room; any other comes once.
  uint64_t changes_before = 0;
  bool has_struck = false;
};

class Journal {
 public:
  // The fields may be used under the lock.
  struct Shared {
    pthread_mutex_t mutex;
    uint64_t size;
    uint64_t released;
    bool are_syncs_slow;
    Fault fault;
  };

  // Creates the file if it is absent.
  explicit Journal(const char* path);
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  void lock();
  void unlock();
  Shared* operator->() { return shared_; }

  // These need the lock.
  void add(Entry entry);
  // Empties the journal.
  std::vector<Entry> take();

 private:
  Shared* shared_;
};

}  // namespace fief::crash
