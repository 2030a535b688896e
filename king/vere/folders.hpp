// What importing and exporting do alike with the folders of two piers.
#pragma once

#include <filesystem>

namespace fief::vere {

// Copies a pier's mounted desks, which are its folders that are not hidden. They may hold edits
// that have not been committed, and a commit from a missing folder would empty the desk.
void copy_mounts(const std::filesystem::path& from, const std::filesystem::path& to);

// Throws Error if `path` exists, or lies within `source`, which must not change.
void require_new_place(const std::filesystem::path& path, const std::filesystem::path& source);

}  // namespace fief::vere
