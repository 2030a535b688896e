#include "king/vere/folders.hpp"

#include <fmt/core.h>

#include "common/error.hpp"
#include "common/file.hpp"

namespace fief::vere {

namespace fs = std::filesystem;

void copy_mounts(const fs::path& from, const fs::path& to) {
  for (fs::recursive_directory_iterator entry(from); entry != end(entry); ++entry) {
    const fs::path name = entry->path().lexically_relative(from);
    if (entry.depth() == 0 && (name.string().starts_with('.') || !entry->is_directory())) {
      entry.disable_recursion_pending();
    } else if (entry->is_symlink()) {
      create_symbolic_link(fs::read_symlink(*entry), to / name);
      sync_directory((to / name).parent_path());
    } else if (entry->is_directory()) {
      create_directories_durably(to / name);
    } else if (entry->is_regular_file()) {
      copy_file_durably(*entry, to / name);
    }
  }
}

void require_new_place(const fs::path& path, const fs::path& source) {
  if (fs::exists(fs::symlink_status(path))) {
    throw Error(path.string() + " already exists; name a new folder");
  }
  const fs::path way = fs::relative(fs::absolute(path), source);
  if (!way.empty() && *way.begin() != "..") {
    throw Error(
        fmt::format("{} is inside {}; name a folder elsewhere", path.string(), source.string()));
  }
}

}  // namespace fief::vere
