// The king must have the memory for whatever it is sent.
#pragma once

#include <filesystem>

#include "common/noun.hpp"

namespace fief {

// Whether the noun is within the limits of common/shares.hpp. This looks no further than those.
bool fits_in_reply(Noun noun, const std::filesystem::path& scratch_folder);

}  // namespace fief
