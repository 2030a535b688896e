// Ames's driver: packets over UDP.
#pragma once

#include <memory>

#include "common/command.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

struct AmesOptions {
  bool is_local = false;
  std::optional<uint16_t> port;

  void declare(Arguments& arguments);
};

// Takes its port at once. Throws Error only if that port was asked for and cannot be had.
std::unique_ptr<Driver> make_ames_driver(const Surroundings& around, const AmesOptions& options);

}  // namespace fief
