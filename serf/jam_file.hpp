// Jam to and from files, for nouns as large as a whole state. Neither direction holds the noun or
// the file in private memory. Tables that outgrow it go in `scratch_folder`.
#pragma once

#include <filesystem>

#include "serf/loom_format.hpp"

namespace fief {

// Writes once each part that lies once in memory. That is a valid jam, and the canonical one only
// if no equal parts lie apart. After a failure or a crash, `path` is as it was.
void write_jam_file(const std::filesystem::path& path, Noun noun,
                    const std::filesystem::path& scratch_folder);

// Adds the noun to the end of a loom's file. Throws Error if it is malformed.
Noun read_jam_file(const std::filesystem::path& path, const File& loom, LoomEnd& end,
                   const std::filesystem::path& scratch_folder);

}  // namespace fief
