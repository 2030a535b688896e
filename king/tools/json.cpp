#include "king/tools/json.hpp"

#include <nlohmann/json.hpp>

namespace fief {

std::string json_string(std::string_view bytes) {
  return nlohmann::json(bytes).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace fief
