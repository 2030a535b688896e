#include "king/tools/trace.hpp"

namespace fief {

void TraceOptions::declare(Arguments& /*arguments*/) {}

std::unique_ptr<Driver> make_trace_driver(const Surroundings& /*around*/,
                                          const TraceOptions& /*options*/) {
  return nullptr;
}

}  // namespace fief
