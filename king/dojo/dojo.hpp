// Runs dojo lines that come through the control socket.
#pragma once

#include <memory>

#include "king/drivers/driver.hpp"

namespace fief {

std::unique_ptr<Driver> make_dojo_driver(const Surroundings& around);

}  // namespace fief
