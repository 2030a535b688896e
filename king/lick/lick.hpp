// Lick's driver: Unix sockets for agents.
#pragma once

#include <memory>

#include "common/command.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

// Nothing if the ship is to run without it.
std::unique_ptr<Driver> make_lick_driver(const Surroundings& around);

}  // namespace fief
