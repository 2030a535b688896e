#include "king/http/server.hpp"

namespace fief {

void HttpOptions::declare(Arguments& /*arguments*/) {}

std::unique_ptr<Driver> make_http_server_driver(const Surroundings& /*around*/,
                                                const HttpOptions& /*options*/) {
  return nullptr;
}

}  // namespace fief
