#include "king/http/client.hpp"

namespace fief {

std::unique_ptr<Driver> make_http_client_driver(const Surroundings& /*around*/) { return nullptr; }

}  // namespace fief
