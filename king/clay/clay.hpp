// Clay's driver: mounted desks.
#pragma once

#include <memory>

#include "king/drivers/driver.hpp"

namespace fief {

std::unique_ptr<Driver> make_clay_driver(const Surroundings& around);

}  // namespace fief
