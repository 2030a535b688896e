// A trace of the ship's requests, for Chrome's tracing page or Perfetto.
#pragma once

#include <memory>

#include "common/command.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

struct TraceOptions {
  void declare(Arguments& arguments);

  bool is_wanted = false;
};

// Nothing if the ship is to run without it.
std::unique_ptr<Driver> make_trace_driver(const Surroundings& around, const TraceOptions& options);

}  // namespace fief
