#include "king/http/download.hpp"

#include "common/error.hpp"

namespace fief {

std::string download(const std::string& url) { throw Error("cannot download " + url); }

}  // namespace fief
