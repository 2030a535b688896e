// Lick's driver: Unix sockets for agents.
#pragma once

#include <memory>

#include "king/drivers/driver.hpp"

namespace fief {

std::unique_ptr<Driver> make_lick_driver(const Surroundings& around);

}  // namespace fief
