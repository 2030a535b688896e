// Ames's driver: packets over UDP.
#pragma once

#include <memory>

#include "common/command.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

struct AmesOptions {
  bool is_local = false;

  void declare(Arguments& arguments);
};

// Nothing if the ship is to run without it.
std::unique_ptr<Driver> make_ames_driver(const Surroundings& around, const AmesOptions& options);

}  // namespace fief
