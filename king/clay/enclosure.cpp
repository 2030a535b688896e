#include "king/clay/enclosure.hpp"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "common/error.hpp"
#include "common/file.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_knots = 64;

}  // namespace

Knots knots_of(Noun path) {
  Knots knots;
  for (; path.is_cell() && path.head().is_atom(); path = path.tail()) {
    if (knots.size() == max_knots) throw Error("its path has more than 64 parts");
    const std::string& knot = knots.emplace_back(*to_text(path.head()));
    if (knot.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
      throw Error("a part of its path has a slash or a zero byte in it");
    }
  }
  if (!path.is_zero()) throw Error("its path is malformed");
  return knots;
}

std::string slashed_name(const Knots& knots) {
  std::string name;
  for (const std::string& knot : knots) name += '/' + knot;
  return name.erase(0, 1);
}

std::string dotted_name(const Knots& knots) {
  std::string name = slashed_name(knots);
  if (knots.size() > 1) name[name.rfind('/')] = '.';
  return name;
}

fs::path Enclosure::locate(std::string_view name) const {
  fs::path path = root_;
  for (size_t start = 0; start <= name.size();) {
    const std::string part(name.substr(start, name.find('/', start) - start));
    if (part.empty() || part == "." || part == "..") {
      throw Error("'" + part + "' cannot be part of a file name");
    }
    path /= part;
    start += part.size() + 1;
    std::error_code absent;
    if (fs::is_symlink(path, absent)) throw Error(path.string() + " is a symbolic link");
  }
  return path;
}

fs::path Enclosure::prepare(std::string_view name) const {
  fs::path path = locate(name);
  std::error_code absent;
  if (!fs::is_directory(path.parent_path(), absent)) create_directories_durably(path.parent_path());
  return path;
}

void Enclosure::write(std::string_view name, std::string_view bytes) {
  const fs::path path = prepare(name);
  // Not DraftFile, whose draft's name may be that of somebody's file.
  const fs::path draft = path.parent_path() / ".fief-draft";
  remove_tree(draft);
  try {
    const File file(draft, O_WRONLY | O_CREAT | O_EXCL);
    file.write(bytes);
    file.sync();
    rename_file(draft, path);
  } catch (const Error&) {
    try_remove_tree(draft);
    throw;
  }
  unsynced_.insert(path.parent_path());
}

void Enclosure::remove(std::string_view name) {
  fs::path path = locate(name);
  std::error_code absent;
  const auto is_spare = [&] {
    return fs::is_directory(path, absent) && fs::is_empty(path, absent);
  };
  auto depth = std::ranges::count(name, '/');
  for (bool goes = fs::is_regular_file(path, absent) || is_spare(); goes;
       goes = depth-- > 0 && is_spare()) {
    remove_tree(path);
    unsynced_.erase(path);
    path = path.parent_path();
    unsynced_.insert(path);
  }
}

void Enclosure::sync() {
  for (const fs::path& folder : std::exchange(unsynced_, {})) sync_directory(folder);
}

}  // namespace fief
