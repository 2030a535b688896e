// The loom's file, at the address where its nouns expect to be.
//
// Invariant: no byte is read before its extent's hash has been checked. An extent that the start
// had no time for is mapped without access. The first touch of it traps, and the handler checks it
// and opens it up, or else ends the process with `unusable_snapshot_status`.
#pragma once

#include <span>

#include "serf/loom_format.hpp"
#include "serf/mapped_file.hpp"

namespace fief {

// A process has at most one. What is appended to the file later shows in it too.
class LoomMapping {
 public:
  // `file` outlives it.
  explicit LoomMapping(const File& file, std::span<const Extent> unchecked = {});
  ~LoomMapping();
  LoomMapping(const LoomMapping&) = delete;
  LoomMapping& operator=(const LoomMapping&) = delete;

  // Gives up every page. What `equal` and the compiler have noted in nouns is forgotten.
  void release() const;

  // For the handler of SIGSEGV and SIGBUS, on any thread. True if the access can be tried again;
  // false if the address is not in the loom.
  static bool recover(int signal, const void* address);

 private:
  void check_around(uint64_t offset) const;
  [[noreturn]] void exit_damaged() const;

  int descriptor_;
  std::string complaint_;
  std::vector<Extent> unchecked_;
  MappedFile mapped_;
};

}  // namespace fief
