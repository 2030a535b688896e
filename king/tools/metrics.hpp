// Health and metrics.
#pragma once

#include <memory>

#include "common/command.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

struct MetricsOptions {
  void declare(Arguments& arguments);
};

// Nothing if the ship is to run without it.
std::unique_ptr<Driver> make_metrics_driver(const Surroundings& around,
                                            const MetricsOptions& options);

}  // namespace fief
