// A profile in the formats that flame graph viewers read.
#include <fcntl.h>
#include <fmt/core.h>

#include "common/file.hpp"
#include "king/tools/json.hpp"
#include "king/tools/profile.hpp"

namespace fief {
namespace {

// Many files have a +call or an +on-poke.
std::string title_of(const Profile::Frame& frame) {
  const bool needs_file = frame.name.starts_with('+') && !frame.file.empty();
  return needs_file ? frame.name + " " + frame.file.substr(frame.file.rfind('/') + 1) : frame.name;
}

// A line for each stack, with its time in microseconds.
std::string to_folded(const Profile& profile) {
  std::string text;
  for (const auto& [stack, nanoseconds] : profile.samples) {
    for (const uint32_t frame : stack) text += title_of(profile.frames[frame]) + ';';
    text.back() = ' ';
    text += fmt::format("{}\n", (nanoseconds + 999) / 1000);
  }
  return text;
}

// Written as text, since a tree of JSON values would be many times the size of the samples.
std::string to_speedscope(const Profile& profile) {
  std::string frames;
  for (const Profile::Frame& frame : profile.frames) {
    frames +=
        fmt::format(R"({}{{"name":{})", frames.empty() ? "" : ",\n", json_string(title_of(frame)));
    if (!frame.file.empty()) frames += R"(,"file":)" + json_string(frame.file);
    if (frame.line != 0) frames += fmt::format(R"(,"line":{})", frame.line);
    frames += '}';
  }
  std::string stacks;
  std::string weights;
  uint64_t total = 0;
  for (const auto& [stack, nanoseconds] : profile.samples) {
    weights += fmt::format("{}{}", weights.empty() ? "" : ",", nanoseconds);
    stacks += stacks.empty() ? "[" : ",\n[";
    for (const uint32_t frame : stack) stacks += std::to_string(frame) + ',';
    stacks.back() = ']';
    total += nanoseconds;
  }
  return fmt::format(
      R"({{"$schema":"https://www.speedscope.app/file-format-schema.json","exporter":"fief@{}",
"name":"Nock","shared":{{"frames":[{}]}},
"profiles":[{{"type":"sampled","name":"Nock","unit":"nanoseconds","startValue":0,"endValue":{},
"samples":[{}],
"weights":[{}]}}]}}
)",
      FIEF_VERSION, frames, total, stacks, weights);
}

}  // namespace

void write_flame_graph(const Profile& profile, const std::filesystem::path& path) {
  const File file(path, O_WRONLY | O_CREAT | O_TRUNC);
  file.write(path.extension() == ".folded" ? to_folded(profile) : to_speedscope(profile));
}

}  // namespace fief
