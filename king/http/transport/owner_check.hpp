// Asks the system which user is at the other end of a connection over IPv4's loopback.
#pragma once

#include "common/file.hpp"

namespace fief::http {

class OwnerCheck {
 public:
  // Throws Error if the system has no way to ask.
  OwnerCheck();

  // Whether what is sent on this connection can be read only by this process's user, or by root.
  [[nodiscard]] bool passes(int descriptor) const;

 private:
  File diagnostics_;
};

}  // namespace fief::http
