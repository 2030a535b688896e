// Puts a ship together: its pier, its drivers, its serf and its signals.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "common/error.hpp"
#include "common/mug.hpp"
#include "king/boot.hpp"
#include "king/commands.hpp"
#include "king/daemon.hpp"
#include "king/drivers/alarm.hpp"
#include "king/drivers/control.hpp"
#include "king/drivers/system.hpp"
#include "king/drivers/terminal.hpp"
#include "king/king.hpp"
#include "king/pier.hpp"
#include "king/starter_pill.hpp"

namespace fief {
namespace {

namespace fs = std::filesystem;

// The king's nouns are short-lived, so a nursery that stays in the processor's cache is enough.
constexpr size_t nursery_bytes = size_t{256} << 10;

fs::path own_king() { return fs::read_symlink("/proc/self/exe"); }
fs::path own_serf() { return own_king().replace_filename("serf"); }

Noun ship_named(Heap& heap, const std::string& name) {
  const auto ship = parse_ship(heap, name);
  if (!ship) throw Error(fmt::format("'{}' is not the name of a ship", name));
  return *ship;
}

Pier create_pier(const RunOptions& options) {
  Heap heap;  // Of its own, so that the pill's memory goes back to the system.
  const Noun ship = ship_named(heap, options.fake_ship);
  const std::string name = format_ship(ship);
  const std::string file = options.pill.empty() ? "" : read_file(options.pill);
  Batch events = boot_sequence(heap, options.pill.empty() ? starter_pill() : file, options.pill,
                               ship, options.is_verbose);
  return Pier::create(options.pier.empty() ? name.substr(1) : options.pier, name, events);
}

// One serf cannot read another's snapshot, so each executable has a directory to itself.
SerfOptions serf_options(const RunOptions& options, const Pier& pier) {
  SerfOptions serf{options.serf_executable.empty() ? own_serf() : fs::path(options.serf_executable),
                   {}};
  std::string name = "fief";
  if (const auto real = fs::weakly_canonical(serf.executable); real != own_serf()) {
    name = fmt::format("{}-{:08x}", real.filename().string(), murmur3(0, real.native()));
  }
  serf.arguments.directory = pier.serfs_directory() / name;
  serf.arguments.loom_bits = options.loom_bits;
  if (options.is_verbose) serf.arguments.flags |= serf_flag::verbose;
  if (options.is_quiet) serf.arguments.flags |= serf_flag::quiet;
  return serf;
}

}  // namespace

void hand_over_to_serf(char** arguments) {
  std::string serf = own_serf();
  arguments[0] = serf.data();
  execv(serf.c_str(), arguments);
  throw_system_error("cannot start " + serf);
}

int run_pier(const RunOptions& options) {
  std::optional<Daemon> daemon;
  if (options.is_daemon) daemon.emplace();
  // Both become errors of the write that caused them.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  // Signals are caught before a pier is made, so that none can leave half of one.
  Loop loop;
  King* running = nullptr;
  const Signal interrupted(loop, SIGINT, [&] { running->interrupt(); });
  const Signal terminated(loop, SIGTERM, [&] { running->terminate(); });
  std::optional<Signal> hung_up;
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {  // nohup has not asked otherwise.
    hung_up.emplace(loop, SIGHUP, [&] { running->terminate(); });
  }

  Pier pier = options.creates ? create_pier(options) : Pier(options.pier);
  pier.link_runner(own_king());
  bool is_half_made = options.creates;
  try {
    Heap heap({.nursery_bytes = nursery_bytes});
    const bool is_interactive = !options.has_no_tty && !options.is_daemon && has_terminal();
    const auto terminal = make_terminal(loop, heap, {is_interactive, pier.path() / ".urb" / "put"});
    const auto system = make_system_driver(heap, *terminal, options.is_verbose);
    const auto alarm = make_alarm_driver(loop, heap, *terminal);
    const auto control =
        make_control_driver(loop, heap, pier.path(), ship_named(heap, pier.ship_name()));
    std::vector<Driver*> drivers{system.get(), terminal.get(), alarm.get()};
    if (!options.has_no_socket) drivers.push_back(control.get());

    const std::chrono::duration<double, std::ratio<60>> interval(options.snapshot_minutes);
    King king(loop, heap, *terminal, pier.log_directory(), drivers,
              {.serf = serf_options(options, pier),
               .snapshot_interval = std::chrono::ceil<std::chrono::milliseconds>(interval),
               .is_verbose = options.is_verbose,
               .exits_when_live = options.exits_when_live,
               .on_booted = [&] { is_half_made = false; },
               .on_live =
                   [&] {
                     if (daemon && !options.exits_when_live) daemon->detach();
                   }});
    running = &king;
    return king.run();
  } catch (...) {
    if (is_half_made) pier.destroy();
    throw;
  }
}

}  // namespace fief
