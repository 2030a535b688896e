// Runs the examples in the manual. docs/architecture.md says how one is marked.
#include <fmt/core.h>
#include <fnmatch.h>

#include <set>

#include "tests/tools/commands.hpp"

namespace fief::test {
namespace {

namespace fs = std::filesystem;

// Stops the ships that a page has left running, and waits for them.
constexpr auto prelude = R"sh(set -e
stop_all() {
  kill $(jobs -p) 2>/dev/null || true
  for lock in $(find "$folder" -path '*/.fief/lock' -size +0); do
    flock -n "$lock" true || kill "$(<"$lock")" || true
    flock "$lock" true
  done
}
folder=$1 outputs=$2 PATH=$3:$PATH
trap stop_all EXIT
cd "$folder"
)sh";

struct Step {
  size_t line;
  std::string commands;
  std::optional<std::string> expected = {};
};

// Up to the first example whose input is not there. The inputs are linked into `folder`.
std::vector<Step> steps_of(const fs::path& page, const fs::path& folder) {
  enum class Block { none, script, session } block = Block::none;
  std::vector<Step> steps;
  size_t number = 0;
  for (const std::string& line : lines_of(read_file(page))) {
    ++number;
    if (block == Block::none && line.starts_with("<!-- test: ")) {
      steps.push_back({number, line.substr(11, line.rfind("-->") - 11)});
    } else if (line.starts_with("```sh test") || line.starts_with("```console test")) {
      std::istringstream words(line);
      for (std::string word; words >> word;) {
        if (!word.starts_with("needs=")) continue;
        const auto input = cached_input(word.substr(6));
        if (!input) return steps;
        if (!exists(folder / input->filename())) create_symlink(*input, folder / input->filename());
      }
      block = line.starts_with("```sh") ? Block::script : Block::session;
      if (block == Block::script) steps.push_back({number, ""});
    } else if (line.starts_with("```")) {
      block = Block::none;
    } else if (block == Block::session && line.starts_with("$ ")) {
      steps.push_back({number, line.substr(2) + "\n", ""});
    } else if (block != Block::none) {
      REQUIRE_MESSAGE(!steps.empty(), "a session must start with a command");
      Step& step = steps.back();
      const bool is_output = step.expected && !step.commands.ends_with("\\\n");
      (is_output ? *step.expected : step.commands) += line + "\n";
    }
  }
  return steps;
}

// `...` stands for any text, and on a line of its own for any number of lines.
bool matches(std::string_view expected, const std::string& output) {
  std::string pattern;
  while (!expected.empty()) {
    const bool is_gap = expected.starts_with("...");
    const bool is_line =
        expected.starts_with("...\n") && (pattern.empty() || pattern.back() == '\n');
    pattern += is_gap ? std::string("*") : std::string{'\\', expected.front()};
    expected.remove_prefix(is_line ? 4 : is_gap ? 3 : 1);
  }
  return fnmatch(pattern.c_str(), output.c_str(), 0) == 0;
}

void run_page(const fs::path& page) {
  const TempDir folder;
  const TempDir outputs;
  const std::vector<Step> steps = steps_of(page, folder.path());
  if (steps.empty()) return;
  create_directory_symlink(build_path(""), folder.path() / "build");
  std::string script = prelude;
  for (const Step& step : steps) {
    // A ship in the background goes on printing, so what there is so far is copied.
    script += fmt::format(R"({{ {0}
}} >"$outputs/{1}" 2>&1 </dev/null
[ $? = 0 ]
cp "$outputs/{1}" "$outputs/{1}.done"
)",
                          step.commands, step.line);
  }
  const Command command = shell(script, {"bash", folder.path(), outputs.path(), build_path("bin")});
  // Where the system allows it, a page has a network to itself, so that its ports are free.
  const Exit exit = run(can_isolate() ? isolated(command) : command);

  for (const Step& step : steps) {
    const std::string name = outputs.path() / std::to_string(step.line);
    const bool has_succeeded = fs::exists(name + ".done");
    const std::string output =
        fs::exists(name) ? read_file(has_succeeded ? name + ".done" : name) : exit.errors;
    INFO(fmt::format("{}:{}\n{}printed:\n{}", page.string(), step.line, step.commands, output));
    CHECK(has_succeeded);
    if (!has_succeeded) return;
    if (step.expected) CHECK_MESSAGE(matches(*step.expected, output), *step.expected);
  }
}

TEST_CASE("the manual's examples do what it says") {
  std::set<fs::path> pages{source_path("README.md")};
  for (const auto& entry : fs::directory_iterator(source_path("docs"))) {
    if (entry.path().extension() == ".md") pages.insert(entry.path());
  }
  for (const fs::path& page : pages) {
    SUBCASE(page.filename().c_str()) { run_page(page); }
  }
}

}  // namespace
}  // namespace fief::test
