// The driver for Behn, which keeps all the ship's timers and asks the runtime for one alarm.
#pragma once

#include <memory>

#include "king/console.hpp"
#include "king/drivers/driver.hpp"
#include "king/loop.hpp"

namespace fief {

std::unique_ptr<Driver> make_alarm_driver(Loop& loop, Heap& heap, Console& console);

}  // namespace fief
