// Puts a ship together: its pier, its drivers, its serf and its signals.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "common/error.hpp"
#include "common/mug.hpp"
#include "king/boot.hpp"
#include "king/clay/clay.hpp"
#include "king/daemon.hpp"
#include "king/dojo/dojo.hpp"
#include "king/drivers/alarm.hpp"
#include "king/drivers/control.hpp"
#include "king/drivers/system.hpp"
#include "king/drivers/terminal.hpp"
#include "king/http/client.hpp"
#include "king/king.hpp"
#include "king/lick/lick.hpp"
#include "king/pier.hpp"
#include "king/run_options.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

Noun ship_named(Heap& heap, const std::string& name) {
  const auto ship = parse_ship(heap, name);
  if (!ship) throw Error(fmt::format("'{}' is not the name of a ship", name));
  return *ship;
}

struct NewShip {
  std::string name;
  Batch events;
};

NewShip prepare_ship(const RunOptions& options) {
  Heap heap;  // Of its own, so that the pill's memory goes back to the system.
  const Noun ship = ship_named(heap, options.fake_ship);
  return {format_ship(ship),
          boot_sequence(heap, options.boot, ship, options.is_verbose, options.serf_executable)};
}

Pier open_pier(const RunOptions& options, std::optional<NewShip> ship) {
  Pier pier = !ship ? Pier(options.pier)
                    : Pier::create(options.pier.empty() ? ship->name.substr(1) : options.pier,
                                   {ship->name}, [&](const Pier& draft) {
                                     EventLog::create(draft.log_directory(), ship->events);
                                   });
  if (!pier.identity().is_fake && !options.ames.is_local) {
    throw Error(fmt::format(
        "{} is a real ship, and Fief cannot reach the network yet: it lacks sponsor lookup and "
        "directed messaging. Run it offline with -L, or go back with `king export`",
        pier.identity().ship_name));
  }
  pier.link_for_tools(own_king());
  if (options.keeps_history || options.log_budget) pier.set_keeps_history(options.keeps_history);
  return pier;
}

// One serf cannot read another's snapshot, so each executable has a directory to itself.
SerfOptions serf_options(const RunOptions& options, const Pier& pier) {
  SerfOptions serf{options.serf_executable.empty() ? own_serf() : fs::path(options.serf_executable),
                   {}};
  serf.arguments.directory = pier.own_serf_directory();
  if (const auto real = fs::weakly_canonical(serf.executable); real != own_serf()) {
    serf.arguments.directory.replace_filename(
        fmt::format("{}-{:08x}", real.filename().string(), murmur3(0, real.native())));
  } else {
    serf.arguments.flags |= serf_flag::may_refuse_saves;
  }
  serf.arguments.loom_bits = options.loom_bits;
  if (options.is_verbose) serf.arguments.flags |= serf_flag::verbose;
  if (options.is_quiet) serf.arguments.flags |= serf_flag::quiet;
  return serf;
}

int run_pier(const RunOptions& options) {
  std::optional<Daemon> daemon;
  if (options.is_daemon) daemon.emplace();
  // Both become errors of the write that caused them.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  std::optional<NewShip> new_ship;
  if (options.creates) new_ship = prepare_ship(options);

  // Signals are caught after a download, which they should end, and before a pier is made, so that
  // none can leave half of one.
  Loop loop;
  King* running = nullptr;
  const Signal interrupted(loop, SIGINT, [&] { running->interrupt(); });
  const Signal terminated(loop, SIGTERM, [&] { running->terminate(); });
  const Signal asked(loop, SIGUSR1, [&] { running->report(); });
  std::optional<Signal> hung_up;
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {  // nohup has not asked otherwise.
    hung_up.emplace(loop, SIGHUP, [&] { running->terminate(); });
  }

  Heap heap({.nursery_bytes = king_nursery_bytes});
  const std::optional<Root> injected = read_injected_ovum(heap, options.injected_file);
  Pier pier = open_pier(options, std::exchange(new_ship, std::nullopt));
  bool is_half_made = options.creates;
  try {
    const bool is_interactive = !options.has_no_tty && !options.is_daemon && has_terminal();
    const auto terminal = make_terminal(loop, heap, {is_interactive, pier.path() / ".urb" / "put"});
    const Root ship(heap, ship_named(heap, pier.identity().ship_name));
    const Surroundings around{
        loop, heap, *terminal, pier.path(), ship, pier.identity().is_fake, options.is_verbose};
    std::vector<std::unique_ptr<Driver>> owned;
    std::vector<Driver*> drivers;
    const auto add = [&](std::unique_ptr<Driver> driver) {
      if (driver) drivers.push_back(owned.emplace_back(std::move(driver)).get());
    };
    add(make_system_driver(around, injected));
    add(make_dojo_driver(around));  // It reads what the terminal is about to show.
    drivers.push_back(terminal.get());
    add(make_alarm_driver(loop, heap, *terminal));
    add(make_clay_driver(around));
    add(make_ames_driver(around, options.ames));
    add(make_http_server_driver(around, options.http));
    add(make_http_client_driver(around));
    add(make_lick_driver(around));
    add(make_metrics_driver(around, options.metrics));
    add(make_profile_driver(around, options.profile));
    add(make_trace_driver(around, options.trace));
    if (!options.has_no_socket) add(make_control_driver(around, drivers));

    King king(loop, heap, *terminal, pier, drivers,
              {.serf = serf_options(options, pier),
               .upkeep = {options.snapshot_interval, options.log_budget},
               .hibernation_delay = options.hibernation_delay,
               .is_verbose = options.is_verbose,
               .exits_when_live = options.exits_when_live,
               .on_booted = [&] { is_half_made = false; },
               .on_live =
                   [&] {
                     if (daemon && !options.exits_when_live) daemon->detach(pier.path());
                   }});
    running = &king;
    return king.run();
  } catch (...) {
    if (is_half_made) pier.destroy();
    throw;
  }
}

const Command run{"", "Fief runs Urbit ships, and other Nock kernels of Arvo's shape.",
                  [](Arguments& arguments) {
                    const RunOptions options(arguments);
                    if (!options.wants_version) return run_pier(options);
                    fmt::print("fief {}\n", FIEF_VERSION);
                    return 0;
                  }};

}  // namespace
}  // namespace fief
