// Arvo's own driver: the events and effects that belong to no vane. It also tells systemd when the
// ship starts and stops.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "king/drivers/driver.hpp"

namespace fief {

// The jammed ovum in a file, for -I. Nothing if the name is empty.
std::optional<Root> read_injected_ovum(Heap& heap, const std::string& file);

// `injected` runs once, as soon as the ship is live.
std::unique_ptr<Driver> make_system_driver(const Surroundings& around,
                                           std::optional<Root> injected);

}  // namespace fief
