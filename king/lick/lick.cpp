#include "king/lick/lick.hpp"

namespace fief {

std::unique_ptr<Driver> make_lick_driver(const Surroundings& /*around*/) { return nullptr; }

}  // namespace fief
