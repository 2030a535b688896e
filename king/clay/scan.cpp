#include "king/clay/scan.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/printable.hpp"
#include "king/sizes.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_entries = 200'000;
constexpr ptrdiff_t max_depth = 60;

std::string escaped_name(Knots path) {
  for (std::string& knot : path) {
    if (knot.empty() || knot[0] == '.' || knot[0] == '!') knot.insert(knot.begin(), '!');
  }
  return dotted_name(path);
}

void check_file_name(const std::string& name) {
  const std::string last = fs::path(name).filename();
  if (last.find('.') == std::string::npos) throw Error("its name has no extension to give a mark");
  if (last.ends_with('~')) throw Error("its name ends in ~");
  const Knots path = path_of(name);
  const std::string letters = path[path.size() - 2] + path.back();
  if (letters.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-~_.") != std::string::npos) {
    throw Error("Clay's file names have only a-z, 0-9 and -~_.");
  }
  if (escaped_name(path) != name) throw Error("its name has a stray ! or dot");
}

// Of a file or folder, through any links. Nothing if none is there.
std::optional<struct stat> examine(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT && errno != ENOTDIR) throw Error(std::strerror(errno));
    if (lstat(path.c_str(), &status) == 0) throw Error("it is a link to nothing");
    return std::nullopt;
  }
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) throw Error("it is not a regular file");
  require_committable(status.st_size);
  return status;
}

// The names in a folder. Throws Error rather than give some of them.
std::vector<std::string> list_folder(const fs::path& root, const std::string& name) {
  if (std::ranges::count(name, '/') > max_depth) throw Error("it is more than 60 folders deep");
  std::error_code failure;
  for (fs::path above = name; !above.empty();) {
    above = above.parent_path();
    if (fs::equivalent(root / above, root / name, failure)) {
      throw Error("it is a link to a folder that holds it");
    }
  }
  std::vector<std::string> names;
  for (fs::directory_iterator entry(root / name, failure); !failure && entry != end(entry);
       entry.increment(failure)) {
    const std::string& whole = entry->path().native();
    names.push_back(name + whole.substr(whole.rfind('/') + (name.empty() ? 1 : 0)));
  }
  if (failure) throw Error(failure.message());
  return names;
}

}  // namespace

void require_committable(uint64_t file_bytes) {
  if (file_bytes > max_commit_bytes())
    throw Error("it is larger than " + format_bytes(max_commit_bytes()));
}

std::string file_name_of(Knots path) {
  if (path.size() < 2) throw Error("a file's path needs a name and a mark");
  if (path.back().find('.') != std::string::npos) throw Error("its mark has a dot in it");
  return escaped_name(std::move(path));
}

Knots path_of(std::string_view file_name) {
  std::string name(file_name);
  if (const size_t dot = name.rfind('.'); dot != std::string::npos) name[dot] = '/';
  Knots path;
  for (const fs::path& part : fs::path(name)) {
    path.push_back(part.native().substr(part.native().starts_with('!') ? 1 : 0));
  }
  return path;
}

Noun change_noun(Heap& heap, const Knots& path, std::optional<std::string_view> contents) {
  Noun knots;
  for (size_t i = path.size(); i-- > 0;) knots = heap.tuple(path[i], knots);
  if (!contents) return heap.tuple(knots, 0);
  // Clay goes by the last knot, not by this type.
  return heap.tuple(knots, 0, heap.tuple("text", "plain", 0), contents->size(), *contents);
}

std::optional<std::string> read_desk_file(const fs::path& path) {
  if (!examine(path)) return std::nullopt;
  return read_file(path);
}

void Scan::take(const std::string& name) {
  std::vector<std::string> waiting{name};
  while (!waiting.empty()) {
    const std::string next = std::move(waiting.back());
    waiting.pop_back();
    try {
      if (next[next.rfind('/') + 1] == '.') throw Error("it is hidden");
      const auto status = examine(root.native() + '/' + next);
      if (status && S_ISDIR(status->st_mode)) {
        std::ranges::move(list_folder(root, next), std::back_inserter(waiting));
        folders.push_back(next);
      } else if (status) {
        if (!is_known || !is_known(next)) check_file_name(next);
        const auto changed_at = std::chrono::seconds(status->st_ctim.tv_sec) +
                                std::chrono::nanoseconds(status->st_ctim.tv_nsec);
        byte_count += on_file(next, {status->st_ino, status->st_size, changed_at});
      }
    } catch (const Error& error) {
      skipped.emplace(next, error.what());
    }
    if (++entry_count > max_entries || byte_count > max_commit_bytes()) {
      throw Error(fmt::format("{} has over 200,000 files or {} of changes; move some out of it",
                              (root / name).string(), format_bytes(max_commit_bytes())));
    }
  }
}

Noun desk_ovum(Heap& heap, const fs::path& folder) {
  Noun files;
  Scan scan{folder, [&](const std::string& name, Stamp /*stamp*/) {
              const std::string contents = read_file(folder / name);
              files = heap.cell(change_noun(heap, path_of(name), contents), files);
              return contents.size();
            }};
  std::error_code absent;
  if (fs::is_directory(folder, absent)) scan.take("");
  for (const auto& [name, reason] : scan.skipped) {
    fmt::print(stderr, "clay: skipped {}: {}\n", printable((folder / name).native()), reason);
  }
  if (files.is_zero()) {
    throw Error(folder.string() + " is not a folder with files in it; give -A a copy of pkg/arvo");
  }
  return heap.tuple(heap.tuple("c", "sync", 0), "into", 0, Noun::loobean(true), files);
}

}  // namespace fief
