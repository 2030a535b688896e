// Fetches pills and props.
#pragma once

#include <string>

namespace fief {

// The body at `url`. Shows its progress if standard error is a terminal.
std::string download(const std::string& url);

}  // namespace fief
