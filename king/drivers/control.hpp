// The control socket. docs/control-socket.md has its requests and replies.
#pragma once

#include <memory>
#include <vector>

#include "king/drivers/driver.hpp"

namespace fief {

// Requests that it does not know are offered to `others`.
std::unique_ptr<Driver> make_control_driver(const Surroundings& around,
                                            std::vector<Driver*> others);

}  // namespace fief
