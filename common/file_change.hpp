// The seam between Fief and the disk. Whatever common/file.hpp does to a file or a directory, it
// does as a series of FileChanges, each of which is one system call made by `apply`.
//
// A library loaded with LD_PRELOAD can take the place of `apply` by defining the function below.
// The crash tests do so, to record the changes of real processes and to make them fail.
#pragma once

#include <cstdint>
#include <string_view>

namespace fief {

struct FileChange {
  enum class Kind : uint8_t {
    // These act on `descriptor`.
    write,           // `bytes` at `offset`.
    append,          // `bytes` at the descriptor's own position.
    truncate,        // To `size`.
    allocate,        // Room for the first `size` bytes.
    clone,           // Shares the blocks of `source`.
    sync,            // Contents and size.
    sync_directory,  // Names.
    // These act on `path`.
    open,  // With `flags` that may create or empty the file.
    make_directory,
    remove,
    rename,   // From `from`.
    link,     // To the file at `from`.
    symlink,  // Whose text is `from`.
  };

  Kind kind;
  const char* path;  // For a descriptor, the name under which it was opened.
  const char* from = "";
  int descriptor = -1;
  int source = -1;
  int flags = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  std::string_view bytes = {};
};

// Gives the system call's result, and leaves its errno.
using ApplyFileChange = int64_t(const FileChange& change);

extern "C" int64_t fief_intercept_file_change(const FileChange& change, ApplyFileChange* apply);

}  // namespace fief
