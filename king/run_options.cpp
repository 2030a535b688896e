#include "king/run_options.hpp"

#include <fmt/core.h>

#include "common/error.hpp"

namespace fief {
namespace {

constexpr auto examples = R"(Examples:
  king --starter -c PIER          create a pier on the built-in starter kernel, and run it
  king -F zod -B PILL -c PIER     create a fake ship, and run it
  king PIER                       run a pier again

)";

void accept_idle_flags(Arguments& arguments) {
  arguments.ignore({"--no-demand", "--swap", "-g,--gc", "--gc-abort"},
                   {"--urth-loom", "--swap-to", "--toss", "--lmdb-map-size",
                    "-C,--memo-cache-limit", "-M,--keep-cache-limit"},
                   "Fief manages its own memory");
  arguments.ignore({"-l,--lite-boot", "--no-dock", "--behn-allow-blocked", "-a,--abort",
                    "-S,--skip-battery-hashes"},
                   {"-K,--kernel-stage", "-J,--ivory-pill", "--jumbo-bloq"}, "Not needed");
}

}  // namespace

RunOptions::RunOptions(Arguments& arguments) {
  bool is_starter = false;
  std::string real_ship;
  arguments.footer(examples + list_commands());
  arguments.flag("-R,--version,--versions", wants_version, "Print the version");
  arguments.option("PIER", "", &pier, "The folder of a ship to run");

  arguments.group("Creating a pier");
  arguments.option("-c,--pier", "DIR", &pier, "The folder to create");
  arguments.flag("--starter", is_starter, "Boot the built-in starter kernel");
  arguments.option("-F,--fake", "SHIP", &fake_ship, "Make this fake ship, such as zod");
  boot.declare(arguments);

  arguments.group("Running");
  arguments.flag("-t,--no-tty", has_no_tty, "Do not use the terminal");
  arguments.flag("-d,--daemon", is_daemon, "Go into the background once the ship is live");
  arguments.flag("-x,--exit", exits_when_live, "Exit once the ship is live");
  arguments.flag("-v,--verbose", is_verbose, "Have the kernel and the runtime say more");
  arguments.flag("-q,--quiet", is_quiet, "Drop what the kernel prints with %slog");
  arguments.flag("--no-conn", has_no_socket, "Open no control socket");
  arguments.option("--snap-time", "MINUTES", &snapshot_minutes,
                   "Time between snapshots (default 2)");
  arguments.option("--serf-bin", "FILE", &serf_executable, "Use another serf, such as Vere 3.5");
  arguments.option("--loom", "N", &loom_bits, "Only for Vere as the serf: a heap of 2^N bytes");

  arguments.group("Networking");
  http.declare(arguments);
  ames.declare(arguments);

  arguments.group("Seeing inside");
  metrics.declare(arguments);
  trace.declare(arguments);

  arguments.group("");
  arguments.option("-w,--name,-k,--key-file,-G,--key-string", "", &real_ship, "");
  accept_idle_flags(arguments);
  arguments.parse();
  if (wants_version) return;

  const bool is_fake = arguments.has("-F");
  if (arguments.has("-w") || (arguments.has("-c") && !is_fake && !is_starter)) {
    throw Error("real, networked ships are not supported yet; use -F SHIP -B PILL, or --starter");
  }
  creates = is_fake || is_starter;
  if (creates && arguments.has("PIER")) throw Error("give the folder to create as -c " + pier);
  if (is_starter && boot.has_pill()) throw Error("give either --starter or -B PILL, not both");
  if (is_fake && !is_starter && !boot.has_pill()) throw Error("a fake ship needs a pill: -B FILE");
  if (boot.has_pill() && !is_fake) throw Error("-B creates a pier, and needs a ship: -F SHIP");
  if (pier.empty() && !creates) pier = pier_of_runner().value_or("");
  if (pier.empty() && !is_fake) {
    throw Error(is_starter ? "give the folder to create: -c DIR"
                           : "no pier given (see king --help)");
  }
  if (!(snapshot_minutes > 0 && snapshot_minutes <= 1e6)) {
    throw Error("--snap-time must be over 0 and at most 1000000 minutes");
  }
  if (loom_bits > max_loom_bits)
    throw Error(fmt::format("--loom must be at most {}", max_loom_bits));
}

}  // namespace fief
