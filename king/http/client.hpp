// Iris's driver: the HTTP client.
#pragma once

#include <memory>

#include "king/drivers/driver.hpp"

namespace fief {

std::unique_ptr<Driver> make_http_client_driver(const Surroundings& around);

}  // namespace fief
