// What importing and exporting do alike with the folders of two piers.
#pragma once

#include <filesystem>

namespace fief::vere {

// Copies a pier's mounted desks, which are all of it that is not hidden. They may hold edits
// that have not been committed, and a commit from a missing folder would empty the desk.
void copy_mounts(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace fief::vere
