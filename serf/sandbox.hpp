// The serf runs code from other ships, through a compiler and C libraries. If one of those has a
// hole, there should be little to reach through it.
#pragma once

#include <filesystem>
#include <vector>

namespace fief {

// Gives up, for good, the network, other programs and processes, and all files but those under
// `folders` and the system's libraries. What is open stays open. Whatever the kernel cannot take
// away is kept. Requires that this is the only thread.
void enter_sandbox(const std::vector<std::filesystem::path>& folders);

}  // namespace fief
