// Makes a base for the log, and proves it before it counts.
#pragma once

#include <cstdint>
#include <stop_token>

#include "king/pier.hpp"

namespace fief {

// Has one scratch serf write the rock of an event, and another load it. Records the rock as a base
// only if both have the logged mug and the same jet registrations. The ship may be running.
void make_base(const PierFolder& pier, uint64_t event, const std::stop_token& stop = {});

}  // namespace fief
