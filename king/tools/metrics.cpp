#include "king/tools/metrics.hpp"

namespace fief {

void MetricsOptions::declare(Arguments& /*arguments*/) {}

std::unique_ptr<Driver> make_metrics_driver(const Surroundings& /*around*/,
                                            const MetricsOptions& /*options*/) {
  return nullptr;
}

}  // namespace fief
