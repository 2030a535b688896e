#include "common/command.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <filesystem>
#include <map>

#include "common/digits.hpp"
#include "common/error.hpp"

namespace fief {
namespace {

struct HelpWasPrinted {};

std::map<std::string_view, const Command*>& commands() {
  static std::map<std::string_view, const Command*> all;
  return all;
}

// Not CLI11's reading, which takes -1 for 2^64-1 and 010 for 8.
template <typename Number>
bool read_number(const std::string& text, Number& number) {
  const std::optional<Number> parsed = parse_decimal<Number>(text);
  if (parsed) number = *parsed;
  return parsed.has_value();
}

bool read(const std::string& text, std::string& value) {
  value = text;
  return true;
}

bool read(const std::string& text, std::vector<std::string>& values) {
  values.push_back(text);
  return true;
}

bool read(const std::string& text, double& value) {
  return read_number(CLI::detail::trim_copy(text), value);
}

template <std::unsigned_integral Number>
bool read(std::string text, Number& value) {
  CLI::detail::trim(text);
  for (size_t end = text.size(); end > 4 && text[end - 4] == '.'; end -= 4) text.erase(end - 4, 1);
  return read_number(text, value);
}

template <typename Number>
bool read(const std::string& text, std::optional<Number>& value) {
  return read(text, value.emplace());
}

bool read(const std::string& text, ByteCount& value) {
  const size_t split = std::min(text.find_first_not_of("0123456789. "), text.size());
  const std::string unit = CLI::detail::to_lower(CLI::detail::trim_copy(text.substr(split)));
  if (unit.empty() || unit == "b") return read(text.substr(0, split), value.bytes);
  const size_t power = std::string_view("kmgt").find(unit[0]);
  const std::string ending = unit.substr(1);
  double count = 0;
  if (power == std::string::npos || !(ending.empty() || ending == "b" || ending == "ib") ||
      !read(text.substr(0, split), count) || count > 1e6) {
    return false;
  }
  value.bytes = static_cast<uint64_t>(count * static_cast<double>(uint64_t{1024} << 10 * power));
  return true;
}

// If one were closed, a file of the pier would take its number and be printed into.
void open_standard_descriptors() {
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

}  // namespace

Arguments::Arguments(const std::string& name, const std::string& summary,
                     std::vector<std::string> words)
    : app_(std::make_unique<CLI::App>(summary, name)), words_(std::move(words)) {
  app_->option_defaults()->take_last();
  app_->get_formatter()->column_width(34);
}

Arguments::~Arguments() = default;

void Arguments::flag(const std::string& names, bool& is_set, const std::string& help) {
  app_->add_flag(names, is_set, help);
}

void Arguments::option(const std::string& names, const std::string& placeholder, Value value,
                       const std::string& help) {
  const auto store = [=](const CLI::results_t& texts) {
    for (const std::string& text : texts) {
      if (std::visit([&](auto* target) { return read(text, *target); }, value)) continue;
      throw CLI::ValidationError(names, fmt::format("'{}' is not a valid {}", text,
                                                    placeholder.empty() ? "value" : placeholder));
    }
    return true;
  };
  CLI::Option* added = app_->add_option(names, store, help)->type_name(placeholder);
  if (!std::holds_alternative<std::vector<std::string>*>(value)) return;
  added->take_all();
  if (added->get_positional()) added->expected(1, -1)->allow_extra_args();
}

void Arguments::required(const std::string& name, Value value, const std::string& help) {
  option(name, "", value, help);
  app_->get_options().back()->required();
}

void Arguments::pier(std::string& path) {
  option("PIER", "", &path, "The ship's folder");
  app_->get_option("PIER")->required();
  const std::optional<std::string> own = pier_of_runner();
  const auto is_pier = [](const std::string& word) {
    return access((word + "/.fief").c_str(), F_OK) == 0;
  };
  if (own && std::ranges::none_of(words_, is_pier)) words_.insert(words_.begin(), *own);
}

void Arguments::ignore(const std::vector<std::string>& flags,
                       const std::vector<std::string>& options, const std::string& reason) {
  const char* heading = "Accepted from Vere's scripts, and ignored";
  for (const auto& names : flags) app_->add_flag(names)->description(reason)->group(heading);
  for (const auto& names : options) app_->add_option(names)->description(reason)->group(heading);
}

void Arguments::end_options_at_positional() { app_->positionals_at_end(); }

void Arguments::group(const std::string& heading) { app_->option_defaults()->group(heading); }

void Arguments::footer(const std::string& text) { app_->footer(text); }

void Arguments::parse() {
  try {
    app_->parse(std::vector(words_.rbegin(), words_.rend()));
  } catch (const CLI::Success& request) {
    app_->exit(request);
    throw HelpWasPrinted();
  } catch (const CLI::ParseError& error) {
    throw Error(fmt::format("{} (see {} --help)", error.what(), app_->get_name()));
  }
}

bool Arguments::has(const std::string& name) const { return app_->count(name) != 0; }

Command::Command(const char* name, const char* summary, Body body)
    : name(name), summary(summary), body(body) {
  commands()[name] = this;
}

std::string list_commands() {
  std::string lines;
  for (const auto& [name, command] : commands()) {
    if (!name.empty() && *command->summary != '\0')
      lines += fmt::format("\n  {:10}{}", name, command->summary);
  }
  return "Commands, each with --help:" + lines;
}

std::optional<std::string> pier_of_runner() {
  const std::filesystem::path program = program_invocation_name;
  if (program.filename() != ".run") return std::nullopt;
  return program.has_parent_path() ? program.parent_path() : ".";
}

int run_command_line(const std::string& program, std::string_view speaker, std::span<char*> words) {
  open_standard_descriptors();
  try {
    words = words.subspan(1);
    const bool is_named = !words.empty() && *words[0] != '\0' && commands().contains(words[0]);
    const Command& command = *commands().at(is_named ? words[0] : "");
    Arguments arguments(is_named ? program + " " + command.name : program, command.summary,
                        {words.begin() + (is_named ? 1 : 0), words.end()});
    const int status = command.body(arguments);
    if (std::fflush(stdout) != 0) throw_system_error("cannot print");
    return status;
  } catch (const HelpWasPrinted&) {
    return EXIT_SUCCESS;
  } catch (const std::filesystem::filesystem_error& error) {
    fmt::print(stderr, "{}: cannot use {}: {}\n", speaker, error.path1().string(),
               error.code().message());
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "{}: out of memory\n", speaker);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", speaker, error.what());
  }
  return EXIT_FAILURE;
}

}  // namespace fief
