// The control socket, through which local programs send events, read state and run threads.
// docs/control-socket.md lists the requests.
#pragma once

#include <filesystem>
#include <memory>

#include "king/drivers/driver.hpp"
#include "king/loop.hpp"

namespace fief {

// The caller holds the pier's lock for as long as the driver lives.
std::unique_ptr<Driver> make_control_driver(Loop& loop, Heap& heap, std::filesystem::path pier,
                                            Noun ship_name);

}  // namespace fief
