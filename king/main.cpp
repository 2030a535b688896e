// The king's command line. It follows Vere's, so that habits and scripts carry over.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <filesystem>
#include <string_view>

#include "common/error.hpp"
#include "common/protocol.hpp"
#include "king/commands.hpp"

namespace fief {
namespace {

constexpr auto other_commands = R"(Examples:
  king --starter -c PIER          create a pier on the built-in starter kernel, and run it
  king -F zod -B PILL -c PIER     create a fake ship, and run it
  king PIER                       run a pier again

Other commands, each with --help:
  king send PIER NOUN             send a request to a running ship, and print the reply
  king nock                       run Nock
  king eval                       run Hoon, or turn nouns into jam and back)";

// False if it only printed the help or the version.
bool parse(CLI::App& app, int count, char** arguments) {
  try {
    app.parse(count, arguments);
    return true;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw Error(fmt::format("{} (see {} --help)", error.what(), app.get_name()));
  }
}

int send_command(int count, char** arguments) {
  CLI::App app("Sends one request to a running ship's control socket, and prints the reply.",
               "king send");
  std::string pier;
  std::string request;
  app.add_option("PIER", pier, "The ship's folder")->required();
  app.add_option("NOUN", request, "The request without its id, or - to read it from stdin")
      ->required();
  app.footer(R"(Examples:
  king send PIER '[%ovum %$ /store %put %greeting %hello]'
  king send PIER '[%peek 0 /store/greeting]'
  king send PIER '[%peel /who]'

The status is 1 if the request was refused, or if its event or thread failed.)");
  return parse(app, count, arguments) ? send_request(pier, request) : 0;
}

void add_idle_flags(CLI::App& app) {
  const auto add_all = [&app](const char* group, const char* reason,
                              std::initializer_list<const char*> flags,
                              std::initializer_list<const char*> options) {
    for (const char* names : flags) app.add_flag(names)->description(reason)->group(group);
    for (const char* names : options) app.add_option(names)->description(reason)->group(group);
  };
  const char* group = "Accepted from Vere's scripts, and ignored";
  add_all(group, "There is no networking yet", {"-L,--local"},
          {"-p,--ames-port", "-b,--http-ip", "--http-port", "--https-port", "--jumbo-bloq"});
  add_all(group, "Fief manages its own memory", {"--no-demand", "--swap", "-g,--gc", "--gc-abort"},
          {"--urth-loom", "--swap-to", "--toss", "--lmdb-map-size", "-C,--memo-cache-limit",
           "-M,--keep-cache-limit"});
  add_all(group, "Not needed",
          {"-l,--lite-boot", "--no-dock", "--behn-allow-blocked", "-a,--abort",
           "-S,--skip-battery-hashes"},
          {"-K,--kernel-stage", "-J,--ivory-pill"});
}

int run_command(int count, char** arguments) {
  CLI::App app("Fief runs Urbit ships, and other Nock kernels of Arvo's shape.", "king");
  app.option_defaults()->take_last();
  app.footer(other_commands);
  app.get_formatter()->column_width(34);
  app.set_version_flag("-R,--version,--versions", "fief " FIEF_VERSION, "Print the version");
  RunOptions options;
  auto* existing = app.add_option("PIER", options.pier, "The folder of a ship to run");

  app.option_defaults()->group("Creating a pier");
  auto* folder =
      app.add_option("-c,--pier", options.pier, "The folder to create")->type_name("DIR");
  auto* starter = app.add_flag("--starter")->description("Boot the built-in starter kernel");
  auto* fake = app.add_option("-F,--fake", options.fake_ship, "Make this fake ship, such as zod")
                   ->type_name("SHIP");
  auto* pill = app.add_option("-B,--bootstrap", options.pill, "Boot this brass or solid pill")
                   ->type_name("FILE");
  auto* real = app.add_option("-w,--name,-k,--key-file,-G,--key-string")->group("");

  app.option_defaults()->group("Running");
  app.add_flag("-t,--no-tty", options.has_no_tty, "Do not use the terminal");
  app.add_flag("-d,--daemon", options.is_daemon, "Go into the background once the ship is live");
  app.add_flag("-x,--exit", options.exits_when_live, "Exit once the ship is live");
  app.add_flag("-v,--verbose", options.is_verbose, "Have the kernel and the runtime say more");
  app.add_flag("-q,--quiet", options.is_quiet, "Drop what the kernel prints with %slog");
  app.add_flag("--no-conn", options.has_no_socket, "Open no control socket");
  app.add_option("--snap-time", options.snapshot_minutes, "Time between snapshots (default 2)")
      ->type_name("MINUTES");
  app.add_option("--serf-bin", options.serf_executable, "Use another serf, such as Vere 3.5")
      ->type_name("FILE");
  app.add_option("--loom", options.loom_bits, "Only for Vere as the serf: a heap of 2^N bytes")
      ->type_name("N");
  add_idle_flags(app);
  if (!parse(app, count, arguments)) return 0;

  if (*real || (*folder && !*fake && !*starter)) {
    throw Error("real, networked ships are not supported yet; use -F SHIP -B PILL, or --starter");
  }
  options.creates = *fake || *starter;
  if (options.creates && *existing) throw Error("give the folder to create as -c " + options.pier);
  if (*starter && *pill) throw Error("give either --starter or -B PILL, not both");
  if (*fake && !*starter && options.pill.empty()) throw Error("a fake ship needs a pill: -B FILE");
  if (*pill && !*fake) throw Error("-B creates a pier, and needs a ship: -F SHIP");
  if (const std::filesystem::path program = arguments[0];
      program.filename() == ".run" && options.pier.empty() && !options.creates) {
    options.pier = program.parent_path();
  }
  if (options.pier.empty() && !*fake) {
    throw Error(*starter ? "give the folder to create: -c DIR" : "no pier given (see king --help)");
  }
  if (!(options.snapshot_minutes > 0 && options.snapshot_minutes <= 1e6)) {
    throw Error("--snap-time must be over 0 and at most 1000000 minutes");
  }
  if (options.loom_bits > max_loom_bits) {
    throw Error(fmt::format("--loom must be at most {}", max_loom_bits));
  }
  return run_pier(options);
}

// If one were closed, a file of the pier would take its number and be printed into.
void open_standard_descriptors() {
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

}  // namespace
}  // namespace fief

int main(int count, char** arguments) {
  using namespace fief;
  try {
    const std::string_view command = count > 1 ? arguments[1] : "";
    if (command == "nock" || command == "eval") hand_over_to_serf(arguments);
    open_standard_descriptors();
    return command == "send" ? send_command(count - 1, arguments + 1)
                             : run_command(count, arguments);
  } catch (const std::filesystem::filesystem_error& error) {
    std::fprintf(stderr, "king: cannot use %s: %s\n", error.path1().c_str(),
                 error.code().message().c_str());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "king: %s\n", error.what());
  }
  return 1;
}
