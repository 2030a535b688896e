// The serf's command line. The king hands its `nock`, `eval` and `pill` over to this program.
#include <fmt/core.h>

#include <span>
#include <string_view>

#include "common/command.hpp"
#include "common/digits.hpp"
#include "serf/loom_format.hpp"
#include "serf/worker.hpp"

namespace fief {
namespace {

using Words = std::span<char*>;

constexpr auto usage = R"(Run by a king:
  serf serf DIR [KEY FLAGS MEMO LOOM ROCK SWAP TOSS KEEP]   answer writs on standard input
  serf play ...                                             do nothing, as Vere's king needs

)";

SerfArguments serf_arguments(Words words) {
  if (words.size() < 2 || *words[1] == '\0' || *words[1] == '-') {
    throw Error("`serf serf` needs a directory; see `serf --help`");
  }
  SerfArguments arguments{.directory = words[1]};
  const auto read = [&](size_t index, std::string_view name, uint64_t& value) {
    if (index >= words.size()) return;
    const std::optional<uint64_t> number = parse_decimal(words[index]);
    if (!number) throw Error(fmt::format("{} must be a number, not '{}'", name, words[index]));
    value = *number;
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

int work(Words words) {
  try {
    return serve(serf_arguments(words));
  } catch (const UnusableLoom& error) {
    fmt::print(stderr, "serf: {}; without it, the state is rebuilt from the log\n", error.what());
    return unusable_snapshot_status;
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "serf: out of memory\n");
  } catch (const std::exception& error) {
    fmt::print(stderr, "serf: {}\n", error.what());
  }
  return EXIT_FAILURE;
}

const Command help{"", "The worker that runs Nock for a king.", [](Arguments& arguments) -> int {
                     arguments.footer(usage + list_commands());
                     arguments.parse();
                     throw Error("no command given (see serf --help)");
                   }};

}  // namespace
}  // namespace fief

int main(int count, char** arguments) {
  const fief::Words words(arguments, count);
  const std::string_view command = count > 1 ? words[1] : "";
  // These two take Vere's arguments, which are not ours to check.
  if (command == "serf") return fief::work(words.subspan(1));
  if (command == "play") return EXIT_SUCCESS;
  if (command.empty() || command[0] == '-') return fief::run_command_line("serf", "serf", words);
  return fief::run_command_line("king", command, words);
}
