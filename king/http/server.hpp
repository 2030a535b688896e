// Eyre's driver: the HTTP server.
#pragma once

#include <memory>

#include "common/command.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

struct HttpOptions {
  void declare(Arguments& arguments);

  std::string address;
  std::optional<uint16_t> port;
  std::optional<uint16_t> secure_port;
  bool has_lens = false;
};

// Throws Error if a port that the options name cannot be had.
std::unique_ptr<Driver> make_http_server_driver(const Surroundings& around,
                                                const HttpOptions& options);

}  // namespace fief
