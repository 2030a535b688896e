#include "king/vere/folders.hpp"

#include "common/file.hpp"

namespace fief::vere {

namespace fs = std::filesystem;

void copy_mounts(const fs::path& from, const fs::path& to) {
  for (fs::recursive_directory_iterator entry(from); entry != end(entry); ++entry) {
    const fs::path name = entry->path().lexically_relative(from);
    if (entry.depth() == 0 && name.string().starts_with('.')) {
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

}  // namespace fief::vere
