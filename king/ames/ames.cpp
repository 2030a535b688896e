#include "king/ames/ames.hpp"

namespace fief {

void AmesOptions::declare(Arguments& arguments) {
  arguments.flag("-L,--local", is_local, "Use only loopback");
}

std::unique_ptr<Driver> make_ames_driver(const Surroundings& /*around*/,
                                         const AmesOptions& /*options*/) {
  return nullptr;
}

}  // namespace fief
