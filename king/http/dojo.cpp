#include "king/http/dojo.hpp"

namespace fief {

std::unique_ptr<Driver> make_dojo_driver(const Surroundings& /*around*/) { return nullptr; }

}  // namespace fief
