// For the objects of Botan's that jets use again and again.
#pragma once

#include <memory>

namespace fief::jets {

// They are never destroyed, because at exit Botan's allocator may have gone first.
template <typename Object>
Object& keep(std::unique_ptr<Object> made) {
  return *made.release();
}

}  // namespace fief::jets
