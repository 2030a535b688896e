#include "king/run_options.hpp"

#include <fmt/core.h>

#include <array>

#include "common/error.hpp"

namespace fief {
namespace {

constexpr auto examples = R"(Examples:
  king --starter -c PIER          create a pier on the built-in starter kernel, and run it
  king -F zod -B PILL -c PIER     create a fake ship, and run it
  king PIER                       run a pier again

)";

constexpr uint64_t least_log_budget = 4096;

std::chrono::milliseconds checked_time(double count, std::chrono::milliseconds unit,
                                       std::string_view flag) {
  if (!(count > 0 && count <= 1e6))
    throw Error(fmt::format("{} must be over 0 and at most 1000000", flag));
  return std::chrono::ceil<std::chrono::milliseconds>(count * unit);
}

// Vere's flags for work that has a command of its own here.
constexpr std::array<std::pair<const char*, const char*>, 4> moved_flags{
    {{"-n,--replay-to", "`king play -n N PIER`, or `king clone` to run an earlier state"},
     {"-r,--replay-from", "`king queu -r N PIER`"},
     {"-X,--scry,-Y,--scry-into,-Z,--scry-format",
      "`king send PIER '[%peek 1 %once VIEW DESK PATH]'`"},
     {"-i,--import", "`king import VERE_PIER NEW_PIER` to bring a ship from Vere"}}};

void accept_idle_flags(Arguments& arguments) {
  arguments.ignore({"--no-demand", "--swap", "-g,--gc", "--gc-abort"},
                   {"--urth-loom", "--swap-to", "--toss", "--lmdb-map-size",
                    "-C,--memo-cache-limit", "-M,--keep-cache-limit"},
                   "Fief manages its own memory");
  arguments.ignore(
      {"-l,--lite-boot", "--no-dock", "--behn-allow-blocked", "-a,--abort",
       "-S,--skip-battery-hashes", "-s,--autoselect-pill"},
      {"-K,--kernel-stage", "-J,--ivory-pill", "--jumbo-bloq", "-e,--ethereum", "-H,--dns-root"},
      "Not needed");
}

}  // namespace

RunOptions::RunOptions(Arguments& arguments) {
  bool is_starter = false;
  bool is_dry_run = false;
  std::string unused;
  double snapshot_minutes = 2;
  double hibernation_seconds = 0;
  ByteCount budget;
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
  arguments.option("--hibernate", "SECONDS", &hibernation_seconds,
                   "Stop the serf after this long with nothing to do");
  arguments.option("--log-budget", "SIZE", &budget,
                   "Trim the log to about this size, such as 500M");
  arguments.flag("--keep-history", keeps_history,
                 "Never trim the log; holds until --log-budget is given");
  arguments.option("-I,--inject", "FILE", &injected_file, "Run the jammed event in this file");
  arguments.option("--serf-bin", "FILE", &serf_executable, "Use another serf, such as Vere 3.5");
  arguments.option("--loom", "N", &loom_bits, "Only for Vere as the serf: a heap of 2^N bytes");

  arguments.group("Networking");
  http.declare(arguments);
  ames.declare(arguments);

  arguments.group("Seeing inside");
  metrics.declare(arguments);
  profile.declare(arguments);
  trace.declare(arguments);

  arguments.group("");
  arguments.option("-w,--name,-k,--key-file,-G,--key-string", "", &unused, "");
  arguments.flag("-D,--replay", is_dry_run, "");
  for (const auto& [names, advice] : moved_flags) arguments.option(names, "", &unused, "");
  accept_idle_flags(arguments);
  arguments.parse();
  if (wants_version) return;

  for (const auto& [names, advice] : moved_flags) {
    const std::string flag(names, 2);
    if (arguments.has(flag)) throw Error(fmt::format("Fief has no {}; use {}", flag, advice));
  }
  if (is_dry_run) throw Error("Fief has no -D; to leave a pier as it is, run a `king clone` of it");
  const bool is_fake = arguments.has("-F");
  if (arguments.has("-w") || (arguments.has("-c") && !is_fake && !is_starter)) {
    throw Error("real, networked ships are not supported yet; use -F SHIP -B PILL, or --starter");
  }
  creates = is_fake || is_starter;
  if (creates && arguments.has("PIER")) throw Error("give the folder to create as -c " + pier);
  if (is_starter && boot.has_pill()) throw Error("give either --starter or -B PILL, not both");
  if (is_fake && !is_starter && !boot.has_pill()) throw Error("a fake ship needs a pill: -B FILE");
  if (boot.has_pill() && !is_fake) throw Error("-B creates a pier, and needs a ship: -F SHIP");
  if (!creates && boot.has_extras())
    throw Error("-A and props are for a new pier: add -F SHIP -B PILL");
  if (pier.empty() && !creates) pier = pier_of_runner().value_or("");
  if (pier.empty() && !is_fake) {
    throw Error(is_starter ? "give the folder to create: -c DIR"
                           : "no pier given (see king --help)");
  }
  snapshot_interval = checked_time(snapshot_minutes, std::chrono::minutes(1), "--snap-time");
  if (arguments.has("--hibernate"))
    hibernation_delay = checked_time(hibernation_seconds, std::chrono::seconds(1), "--hibernate");
  if (arguments.has("--log-budget")) log_budget = budget.bytes;
  if (log_budget && keeps_history)
    throw Error("give either --log-budget or --keep-history, not both");
  if (log_budget && *log_budget < least_log_budget)
    throw Error("--log-budget must be at least 4K; sizes are as in 500M or 2G");
  if (loom_bits > max_loom_bits)
    throw Error(fmt::format("--loom must be at most {}", max_loom_bits));
}

}  // namespace fief
