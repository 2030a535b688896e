// The serf's side of protocol 1.
#pragma once

#include "common/protocol.hpp"

namespace fief {

// Answers the writs on standard input until an %exit, and gives its status.
int serve(const SerfArguments& arguments);

}  // namespace fief
