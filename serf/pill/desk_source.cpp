#include "serf/pill/desk_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/noun_text.hpp"
#include "common/printable.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

// Far more than any desk has. It stops a walk of the wrong folder, or of links that go in circles.
constexpr size_t max_entries = 200'000;

bool is_knot(const std::string& text) {
  return !text.empty() &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-._~") == std::string::npos;
}

// Relative to the folder, and sorted.
std::vector<fs::path> list_files(const fs::path& folder) try {
  std::vector<fs::path> files;
  size_t entry_count = 0;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
  for (; entry != end(entry); ++entry) {
    if (++entry_count > max_entries) {
      throw Error(fmt::format("{} has over {} files; name the folder of one desk", folder.string(),
                              max_entries));
    }
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (!entry->exists()) {
      throw Error(fmt::format("{} is a link to {}, which is missing; restore it or remove the link",
                              entry->path().string(), fs::read_symlink(*entry).string()));
    } else if (entry->is_regular_file()) {
      files.push_back(entry->path().lexically_relative(folder));
    }
  }
  std::ranges::sort(files);
  return files;
} catch (const fs::filesystem_error& error) {
  const fs::path& culprit = error.path1().empty() ? folder : error.path1();
  throw Error(fmt::format("cannot read {}: {}", culprit.string(), error.code().message()));
}

std::vector<std::string> clay_path(fs::path file) {
  const std::string extension = file.extension();
  std::vector<std::string> path;
  for (const fs::path& part : file.replace_extension()) path.push_back(part);
  path.push_back(extension.empty() ? "" : extension.substr(1));
  return path;
}

// Clay knows two without a file. Any hyphen in a mark may be a slash in its file's name.
std::set<std::string> marks_of(const std::vector<fs::path>& files) {
  std::set<std::string> marks{"hoon", "mime"};
  for (const fs::path& file : files) {
    if (*file.begin() != "mar" || file.extension() != ".hoon") continue;
    std::string mark = file.lexically_relative("mar").replace_extension();
    std::ranges::replace(mark, '/', '-');
    marks.insert(mark);
  }
  return marks;
}

}  // namespace

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  char last = 0;
  for (const char c : without_bom(text)) {
    if (std::exchange(last, c) != '\r' || c != '\n') plain += c == '\r' ? '\n' : c;
  }
  return plain;
}

Noun SourceFile::path_noun(Heap& heap) const {
  Noun noun;
  for (size_t i = path.size(); i-- > 0;) noun = heap.tuple(path[i], noun);
  return noun;
}

Noun SourceFile::mime(Heap& heap) const {
  return heap.tuple(heap.tuple("text", "plain", 0), bytes.size(), bytes);
}

DeskSource::DeskSource(fs::path folder) : folder_(std::move(folder)) {
  if (fs::is_directory(folder_) && !fs::exists(folder_ / "sys.kelvin")) {
    throw Error(fmt::format("{} has no sys.kelvin; name a desk's folder, such as urbit/pkg/arvo",
                            folder_.string()));
  }
  const std::vector<fs::path> names = list_files(folder_);
  const std::set<std::string> marks = marks_of(names);
  if (!marks.contains("kelvin")) {
    throw Error(fmt::format("{} has no mar/kelvin.hoon; copy it from Arvo", folder_.string()));
  }
  for (const fs::path& name : names) {
    SourceFile file{clay_path(name), {}};
    const auto omit = [&](const std::string& reason) {
      omissions_.push_back(
          printable(fmt::format("left out {}: {}", (folder_ / name).string(), reason)));
    };
    if (file.mark().empty()) {
      omit("it has no extension");
    } else if (!std::ranges::all_of(file.path, is_knot)) {
      omit("Clay's names have only a-z, 0-9 and -._~");
    } else if (!marks.contains(file.mark())) {
      omit(fmt::format("the desk has no mar/{}.hoon", file.mark()));
    } else {
      file.bytes = read_file(folder_ / name);
      if (file.mark() == "hoon" || file.mark() == "bill" || file.mark() == "kelvin") {
        file.bytes = with_plain_line_ends(file.bytes);
      }
      files_.push_back(std::move(file));
    }
  }
}

const SourceFile& DeskSource::hoon_file(std::string_view folder, std::string_view name) const {
  const std::vector<std::string> path{std::string(folder), std::string(name), "hoon"};
  const auto found = std::ranges::find(files_, path, &SourceFile::path);
  if (found != files_.end()) return *found;
  throw Error(fmt::format("{} has no {}/{}.hoon; name Arvo's folder, such as urbit/pkg/arvo",
                          folder_.string(), folder, name));
}

}  // namespace fief
