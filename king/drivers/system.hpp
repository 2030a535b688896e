// Arvo's own dealings with the runtime: entropy and verbosity at each start, and the effects that
// may come on any wire.
#pragma once

#include <memory>

#include "king/console.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

std::unique_ptr<Driver> make_system_driver(Heap& heap, Console& console, bool is_verbose);

}  // namespace fief
