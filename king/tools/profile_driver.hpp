// Switches the serf's profiler on and off for the control socket, and for -P.
#pragma once

#include <memory>

#include "common/command.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

struct ProfileOptions {
  void declare(Arguments& arguments);

  bool profiles_whole_run = false;
};

std::unique_ptr<Driver> make_profile_driver(const Surroundings& around,
                                            const ProfileOptions& options);

}  // namespace fief
