// Clay's driver: mounted desks.
#pragma once

#include <memory>

#include "common/command.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

// Nothing if the ship is to run without it.
std::unique_ptr<Driver> make_clay_driver(const Surroundings& around);

}  // namespace fief
