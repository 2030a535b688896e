// A folder of source files, read as the first commit of a desk.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "common/heap.hpp"

namespace fief {

// Hoon's parser takes neither a byte order mark nor a CR.
std::string with_plain_line_ends(std::string_view text);

struct SourceFile {
  [[nodiscard]] const std::string& mark() const { return path.back(); }
  Noun path_noun(Heap& heap) const;
  // [mite length bytes], which Clay converts with the desk's own marks.
  Noun mime(Heap& heap) const;

  std::vector<std::string> path;  // As Clay has it: the extension is the last part.
  std::string bytes;
};

class DeskSource {
 public:
  // Follows links and passes over hidden files. Throws Error if the folder is no desk.
  explicit DeskSource(std::filesystem::path folder);

  // Sorted by path.
  [[nodiscard]] const std::vector<SourceFile>& files() const { return files_; }
  // A line for each file that Clay could not hold, with the reason.
  [[nodiscard]] const std::vector<std::string>& omissions() const { return omissions_; }
  // FOLDER/NAME.hoon. Throws Error if there is none.
  [[nodiscard]] const SourceFile& hoon_file(std::string_view folder, std::string_view name) const;

 private:
  std::filesystem::path folder_;
  std::vector<SourceFile> files_;
  std::vector<std::string> omissions_;
};

}  // namespace fief
