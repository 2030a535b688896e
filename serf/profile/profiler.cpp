#include "serf/profile/profiler.hpp"

#include <map>

#include "common/work_stack.hpp"
#include "serf/kernel.hpp"
#include "serf/profile/arm_names.hpp"
#include "serf/profile/source_arms.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;

// /sys/vane/clay/hoon is the file sys/vane/clay.hoon.
std::string file_name(std::string path) {
  if (path.ends_with("/hoon")) path[path.size() - 5] = '.';
  return path.empty() ? path : path.substr(1);
}

// The Hoon files in Arvo's Clay. Another kernel has none.
class Sources {
 public:
  Sources(Heap& heap, Kernel& kernel) : heap_(heap), kernel_(kernel) {
    WorkStack<Noun> nodes;
    for (nodes.push(read("cd", "", "").value_or(Noun())); !nodes.empty();) {
      Noun desk, left, right;
      if (!unpack(nodes.pop(), desk, left, right) || desks_.size() > max_desks) continue;
      desks_.push_back(to_text(desk).value_or(""));
      nodes.push(left);
      nodes.push(right);
    }
  }

  // A hint does not say which desk its file came from, so the first that has one counts.
  const SourceArms& arms_in(const std::string& path) {
    if (const auto found = files_.find(path); found != files_.end()) return found->second;
    std::optional<Noun> text;
    for (size_t i = 0; i < desks_.size() && !text && path.ends_with("/hoon"); ++i) {
      text = read("cx", desks_[i], path);
    }
    return files_.emplace(path, to_text(text.value_or(Noun())).value_or("")).first->second;
  }

 private:
  static constexpr size_t max_desks = 1000;

  std::optional<Noun> read(std::string_view view, std::string_view desk, std::string_view path) {
    std::vector<Noun> knots;
    while (!path.empty()) {
      const std::string_view knot = path.substr(1, path.find('/', 1) - 1);
      knots.push_back(heap_.cord(knot));
      path.remove_prefix(1 + knot.size());
    }
    const Noun own_gang = heap_.tuple(0, 0);
    // The answer is [~ %omen path mark noun].
    const NockResult answer =
        kernel_.peek(heap_.tuple(own_gang, 1, "once", view, desk, heap_.list(knots)));
    return answer.ok() ? slot(answer.noun, 31) : std::nullopt;
  }

  Heap& heap_;
  Kernel& kernel_;
  std::vector<std::string> desks_{"base"};
  std::map<std::string, SourceArms> files_;
};

// Arms may have a formula in common. `unit_name` has the nearest %fast label, which may tell.
std::string choose_name(const std::set<std::string>& arms, std::string_view unit_name) {
  if (arms.size() <= 1) return arms.empty() ? "" : *arms.begin();
  for (const std::string& arm : arms) {
    const std::string own = arm.substr(1, arm.find(':') - 1);
    if (unit_name.find("/" + own + " ") != std::string_view::npos) return arm;
  }
  return arms.size() == 2 ? *arms.begin() + " or " + *arms.rbegin() : "code common to many arms";
}

// The arm of each frame: by its line if its source is at hand, and else by its formula.
std::vector<SourceArms::Arm> name_arms(Heap& heap, Kernel& kernel, const CallTree& tree) {
  ArmNames by_formula;
  for (const ProfileFrame& frame : tree.frames()) by_formula.try_emplace(frame.formula);
  if (const NockResult library = kernel.wish("!>(.)"); library.ok()) {
    find_arm_names(library.noun, by_formula);
  }
  Sources sources(heap, kernel);
  std::vector<SourceArms::Arm> arms;
  for (const ProfileFrame& frame : tree.frames()) {
    std::string& name = arms.emplace_back(sources.arms_in(frame.path).at(frame.line)).name;
    if (name.empty()) name = choose_name(by_formula[frame.formula], frame.name);
    if (name.empty()) name = frame.path.empty() ? frame.name : file_name(frame.path);
  }
  return arms;
}

Noun to_report(Heap& heap, const CallTree& tree, const std::vector<SourceArms::Arm>& arms) {
  std::vector<Noun> frames;
  for (const ProfileFrame& frame : tree.frames()) {
    const SourceArms::Arm& arm = arms[frames.size()];
    frames.push_back(heap.tuple(frame.kind, arm.name, file_name(frame.path), arm.line, frame.line));
  }
  std::vector<Noun> nodes;
  for (const CallTree::Node& node : std::span(tree.nodes()).subspan(1)) {
    nodes.push_back(heap.tuple(node.parent, node.frame, node.own_time.count()));
  }
  return heap.tuple("report", heap.list(frames), heap.list(nodes));
}

}  // namespace

Noun Profiler::obey(Noun command, Kernel& kernel) {
  Noun verb, argument;
  if (!unpack(command, verb, argument) || !kernel.exists()) return {};
  const uint64_t rate = to_u64(argument).value_or(0);
  if (verb.is("start"_tas) && rate > 0 && rate <= max_rate) {
    recorder_.reset();
    recorder_.emplace(machine_, tree_.emplace(), Nanoseconds(1s) / rate);
    return "started"_tas;
  }
  if (!verb.is("stop"_tas) || !tree_) return {};
  recorder_.reset();
  const CallTree tree = *std::exchange(tree_, std::nullopt);
  machine_.cancel_interrupt();
  const std::vector<SourceArms::Arm> arms = name_arms(heap_, kernel, tree);
  machine_.rollback();
  return to_report(heap_, tree, arms);
}

}  // namespace fief
