// Bad input and operating errors are exceptions whose text is fit to show to a user.
// A broken invariant stops the process.
#pragma once

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>

namespace fief {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws "<what>: <errno's text>".
[[noreturn]] inline void throw_system_error(const std::string& what) {
  throw Error(what + ": " + std::strerror(errno));
}

[[noreturn]] inline void broken_invariant(const char* what) {
  std::fprintf(stderr, "fief: internal error: %s\n", what);
  std::abort();
}

inline void ensure(bool holds, const char* what) {
  if (!holds) broken_invariant(what);
}

}  // namespace fief
