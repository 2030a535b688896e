// Health and metrics: for the control socket, for Prometheus and for systemd.
#pragma once

#include <memory>

#include "common/command.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

struct MetricsOptions {
  void declare(Arguments& arguments);

  std::optional<uint16_t> port;
  std::string address = "127.0.0.1";
};

std::unique_ptr<Driver> make_metrics_driver(const Surroundings& around,
                                            const MetricsOptions& options);

}  // namespace fief
