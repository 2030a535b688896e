#include "serf/profile/source_arms.hpp"

#include <algorithm>
#include <vector>

namespace fief {
namespace {

constexpr size_t max_name_bytes = 200;

// The name that a line defines with ++ or +$, if it does.
std::string_view defined_name(std::string_view code) {
  if (!code.starts_with("++  ") && !code.starts_with("+$  ")) return {};
  code.remove_prefix(std::min(code.find_first_not_of(' ', 2), code.size()));
  return code.substr(0, code.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-$"));
}

}  // namespace

SourceArms::SourceArms(std::string_view source) {
  std::vector<std::pair<size_t, Arm>> open;  // With their indentation, outermost first.
  for (uint64_t line = 1; !source.empty(); ++line) {
    const std::string_view text = source.substr(0, source.find('\n'));
    source.remove_prefix(std::min(text.size() + 1, source.size()));
    const size_t indent = text.find_first_not_of(" \r");
    if (indent == std::string_view::npos || text.substr(indent).starts_with("::")) continue;

    while (!open.empty() && open.back().first >= indent) open.pop_back();
    if (const std::string_view name = defined_name(text.substr(indent)); !name.empty()) {
      const std::string around = open.empty() ? "" : ":" + open.back().second.name.substr(1);
      open.emplace_back(indent,
                        Arm{("+" + std::string(name) + around).substr(0, max_name_bytes), line});
    }
    const Arm& arm = open.empty() ? from_line_[0] : open.back().second;
    if (arm.line != at(line).line) from_line_[line] = arm;
  }
}

}  // namespace fief
