// The command lines of the king and the serf. A command is defined beside its body:
//
//   const Command greet{"greet", "Say hello", [](Arguments& arguments) {
//     std::string name;
//     arguments.required("NAME", &name, "Whom to greet");
//     arguments.parse();
//     ...
//     return 0;
//   }};
//
// CLI11 does the parsing. It is slow to compile, so only command.cpp sees it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace fief {

// A size that is typed as 4096, 64K, 64MB or 1.5GiB. All the units are powers of 1,024.
struct ByteCount {
  uint64_t bytes = 0;
};

class Arguments {
 public:
  // A number may have Hoon's dots. A vector takes the option any number of times.
  using Value = std::variant<std::string*, std::vector<std::string>*, uint16_t*, uint64_t*, double*,
                             std::optional<uint16_t>*, std::optional<uint64_t>*, ByteCount*>;

  // `words` follow the command's name.
  Arguments(const std::string& name, const std::string& summary, std::vector<std::string> words);
  ~Arguments();

  // Names are as in "-t,--no-tty". One without dashes is positional.
  void flag(const std::string& names, bool& is_set, const std::string& help);
  void option(const std::string& names, const std::string& placeholder, Value value,
              const std::string& help);
  void required(const std::string& name, Value value, const std::string& help);
  // A required PIER. Under the name PIER/.run it may be left out.
  void pier(std::string& path);
  // Accepts flags, and options with one value, that change nothing.
  void ignore(const std::vector<std::string>& flags, const std::vector<std::string>& options,
              const std::string& reason);

  // No word after the first positional is an option, whatever it starts with.
  void end_options_at_positional();

  // The heading in the help for what is added from now on. An empty one hides it.
  void group(const std::string& heading);
  void footer(const std::string& text);

  // Fills in the values. It does not return after a mistake, or after printing the help.
  void parse();
  [[nodiscard]] bool has(const std::string& name) const;

 private:
  std::unique_ptr<CLI::App> app_;
  std::vector<std::string> words_;
};

// Defining one adds it to its program; without a summary, the help leaves it out. The command
// without a name runs when no other is named.
class Command {
 public:
  // Gives the exit status, or throws Error.
  using Body = int (*)(Arguments& arguments);

  Command(const char* name, const char* summary, Body body);

  const char* name;
  const char* summary;
  Body body;
};

// A line for each command, for the help.
std::string list_commands();

// The pier, if this program was started as PIER/.run.
std::optional<std::string> pier_of_runner();

// All of main(). The help is in the name of `program`, and an error starts with `speaker`.
int run_command_line(const std::string& program, std::string_view speaker, std::span<char*> words);

}  // namespace fief
