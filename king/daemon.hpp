// Running in the background, as -d asks.
#pragma once

#include "common/file.hpp"

namespace fief {

class Daemon {
 public:
  // Forks, and returns only in the child. The parent exits with 0 at `detach`, or with the child's
  // status if that ends first. Until then Ctrl-C still reaches the child.
  Daemon();

  void detach();

 private:
  File to_parent_;
};

}  // namespace fief
