// The serf's command line. The king's `nock` and `eval` are these, so their help is in its name.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <span>
#include <string_view>

#include "serf/evaluate.hpp"
#include "serf/loom_format.hpp"
#include "serf/worker.hpp"

namespace fief {
namespace {

using Words = std::span<char*>;

constexpr std::string_view usage = R"(The worker that runs Nock for a king.

Usage:
  serf serf DIR [KEY FLAGS MEMO LOOM ROCK SWAP TOSS KEEP]   answer writs on standard input
  serf play ...                                             do nothing, as Vere's king needs
  serf nock [--jam FILE]                                    the same as `king nock`
  serf eval [-J IVORY] [-j] [-c] [-n] [-k]                  the same as `king eval`
)";

SerfArguments serf_arguments(Words words) {
  if (words.size() < 2 || *words[1] == '\0' || *words[1] == '-') {
    throw Error("`serf serf` needs a directory; see `serf --help`");
  }
  SerfArguments arguments{.directory = words[1]};
  const auto read = [&](size_t index, std::string_view name, uint64_t& value) {
    if (index >= words.size()) return;
    const std::string_view word = words[index];
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    if (error != std::errc{} || end != word.end()) {
      throw Error(fmt::format("{} must be a number, not '{}'", name, word));
    }
  };
  read(3, "FLAGS", arguments.flags);
  read(4, "MEMO", arguments.transient_memo_cap);
  read(5, "LOOM", arguments.loom_bits);
  read(6, "ROCK", arguments.rock_event);
  read(9, "KEEP", arguments.persistent_memo_cap);
  if (arguments.loom_bits > max_loom_bits) {
    throw Error(fmt::format("LOOM must be at most {}", max_loom_bits));
  }
  return arguments;
}

// False if help was asked for, and has been printed.
bool parse(CLI::App& command, Words words) {
  try {
    command.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", command.help());
    return false;
  }
  return true;
}

int nock(Words words) {
  CLI::App command(
      "Read [subject formula] on standard input, run it, and print the product in decimal.\n"
      "Exits 1 if it crashes. Example: echo '[42 4 0 1]' | king nock",
      "king nock");
  std::string jam_file;
  command.add_option("--jam", jam_file, "Read the noun from a jammed file")->type_name("FILE");
  return parse(command, words) ? run_nock(jam_file) : EXIT_SUCCESS;
}

int eval(Words words) {
  CLI::App command(
      "Read Hoon on standard input, run it, and print its value.\n"
      "Exits 1 if it crashes. Example: echo '(add 2 2)' | king eval",
      "king eval");
  EvalOptions options;
  command
      .add_option("-J,--ivory-pill", options.ivory,
                  "The pill with the Hoon compiler (default: ~/.cache/fief/ivory-140.pill)")
      ->type_name("IVORY");
  auto* jam =
      command.add_flag("-j,--jam", options.jam, "Print the value's jam; a literal needs no pill");
  auto* newt = command.add_flag("-n,--newt", options.newt, "The jam is in a newt frame");
  command.add_flag("-c,--cue", options.cue, "Read one frame and print its noun; needs no pill")
      ->needs(newt)
      ->excludes(jam);
  command.add_flag("-k", options.print_goof, "With -c, print a failed thread's trace");
  command.add_option("--loom", "Accepted for Vere's sake; memory grows as needed")
      ->type_name("BITS");
  return parse(command, words) ? run_eval(options) : EXIT_SUCCESS;
}

int run(std::string_view command, Words words) {
  if (command == "serf") return serve(serf_arguments(words));
  if (command == "play") return EXIT_SUCCESS;
  if (command == "nock") return nock(words);
  if (command == "eval") return eval(words);
  const bool wants_help = command == "--help" || command == "-h";
  fmt::print(wants_help ? stdout : stderr, "{}", usage);
  return wants_help ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace fief

int main(int argc, char** argv) {
  const fief::Words words = fief::Words(argv, argc).subspan(1);
  const std::string_view command = words.empty() ? "" : words.front();
  try {
    return fief::run(command, words);
  } catch (const fief::UnusableLoom& error) {
    fmt::print(stderr, "{}: {}; without it, the state is rebuilt from the log\n", command,
               error.what());
    return fief::unusable_snapshot_status;
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "{}: out of memory\n", command);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", command, error.what());
  }
  return EXIT_FAILURE;
}
