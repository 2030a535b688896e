#include "king/clay/clay.hpp"

namespace fief {

std::unique_ptr<Driver> make_clay_driver(const Surroundings& /*around*/) { return nullptr; }

}  // namespace fief
