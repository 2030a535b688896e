#include "king/tools/profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "common/error.hpp"
#include "common/printable.hpp"

namespace fief {
namespace {

using Kind = Profile::Kind;

template <typename Value>
Value need(std::optional<Value> value) {
  if (!value) throw Error("the ship's profile is malformed; use the king that runs the ship");
  return *std::move(value);
}

Noun part(Noun noun, uint64_t axis) { return need(slot(noun, axis)); }

std::string one_line(Noun cord) {
  std::string text = printable(need(to_text(cord)));
  std::ranges::replace_if(
      text, [](char letter) { return letter == '\n' || letter == '\t' || letter == ';'; }, '?');
  return text;
}

class Reader {
 public:
  Profile read(Noun report) {
    for (const Noun frame : need(to_items(part(report, 6)))) places_.push_back(place_of(frame));
    std::vector<Node> nodes(1);
    for (const Noun item : need(to_items(part(report, 7)))) {
      const auto below = [&](uint64_t axis, size_t limit) {
        const uint64_t index = need(to_u64(part(item, axis)));
        return need(index < limit ? std::optional(index) : std::nullopt);
      };
      nodes.push_back({below(2, nodes.size()), below(6, places_.size())});
      const uint64_t time = need(to_u64(part(item, 7)));
      if (time != 0) times_[stack_of(nodes)] += time;
    }
    for (const auto& [stack, time] : times_) profile_.samples.push_back({stack, time});
    return std::move(profile_);
  }

 private:
  // A frame of the serf's, as frames of the profile.
  struct Place {
    uint32_t arm;
    std::optional<uint32_t> line = {};
  };

  struct Node {
    size_t parent = 0;
    size_t place = 0;
  };

  uint32_t number(const Profile::Frame& frame) {
    const auto [found, is_new] = numbers_.try_emplace(
        {frame.kind, frame.name, frame.file, frame.line}, profile_.frames.size());
    if (is_new) profile_.frames.push_back(frame);
    return found->second;
  }

  Place place_of(Noun frame) {
    const Noun kind = part(frame, 2);
    const std::string name = one_line(part(frame, 6));
    if (kind.is("jet"_tas)) return {number({Kind::jet, "jet " + name})};
    if (!kind.is("nock"_tas)) return {number({Kind::runtime, "(" + name + ")"})};
    const std::string file = one_line(part(frame, 14));
    const uint32_t arm = number({Kind::arm, name, file, need(to_u64(part(frame, 30)))});
    const uint64_t line = need(to_u64(part(frame, 31)));
    if (line == 0) return {arm};
    const std::string text = fmt::format("{}:{}", file.empty() ? name : file, line);
    return {arm, number({Kind::line, text, file, line})};
  }

  // That of the last node. An arm's gates and loops are frames of their own to the serf.
  [[nodiscard]] std::vector<uint32_t> stack_of(const std::vector<Node>& nodes) const {
    std::vector<uint32_t> stack;
    bool has_arm = false;
    for (size_t at = nodes.size() - 1; at != 0; at = nodes[at].parent) {
      const Place& place = places_[nodes[at].place];
      if (!has_arm && place.line) stack.push_back(*place.line);
      has_arm |= profile_.frames[place.arm].kind == Kind::arm;
      if (stack.empty() || stack.back() != place.arm) stack.push_back(place.arm);
    }
    std::ranges::reverse(stack);
    return stack;
  }

  Profile profile_;
  std::vector<Place> places_;
  std::map<std::tuple<Kind, std::string, std::string, uint64_t>, uint32_t> numbers_;
  std::map<std::vector<uint32_t>, uint64_t> times_;
};

// A sample's own time goes to its innermost frame of those that are wanted.
std::vector<ArmTime> hottest(const Profile& profile, bool wants_lines) {
  std::vector<ArmTime> times;
  for (const auto& [kind, name, file, line] : profile.frames) {
    const bool has_line = kind == Kind::arm && line != 0;
    times.push_back({name, has_line ? fmt::format("{}:{}", file, line) : ""});
  }
  std::vector<const Profile::Sample*> last_counted(times.size());
  for (const Profile::Sample& sample : profile.samples) {
    const double seconds = static_cast<double>(sample.nanoseconds) / 1e9;
    ArmTime* innermost = nullptr;
    for (const uint32_t frame : sample.stack) {
      if ((profile.frames[frame].kind == Kind::line) != wants_lines) continue;
      innermost = &times[frame];
      if (last_counted[frame] != &sample) innermost->total_seconds += seconds;
      last_counted[frame] = &sample;
    }
    if (innermost != nullptr) innermost->self_seconds += seconds;
  }
  std::erase_if(times, [](const ArmTime& time) { return time.self_seconds == 0; });
  std::ranges::stable_sort(times, std::greater(), &ArmTime::self_seconds);
  return times;
}

}  // namespace

Profile read_profile(Noun report) { return Reader().read(report); }

std::vector<ArmTime> hottest_arms(const Profile& profile) { return hottest(profile, false); }

std::vector<ArmTime> hottest_lines(const Profile& profile) { return hottest(profile, true); }

}  // namespace fief
