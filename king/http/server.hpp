// Eyre's driver: the HTTP server.
#pragma once

#include <memory>

#include "common/command.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

struct HttpOptions {
  void declare(Arguments& arguments);
};

// Nothing if the ship is to run without it.
std::unique_ptr<Driver> make_http_server_driver(const Surroundings& around,
                                                const HttpOptions& options);

}  // namespace fief
