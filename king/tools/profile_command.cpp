// `king profile`: where a running ship's time goes.
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <cmath>
#include <csignal>

#include "common/command.hpp"
#include "common/error.hpp"
#include "king/client.hpp"
#include "king/socket_file.hpp"
#include "king/tools/profile.hpp"

namespace fief {
namespace {

constexpr auto examples = R"(Examples:
  king profile PIER                    sample until Ctrl-C
  king profile PIER --seconds 10 -o busy.folded
  king profile PIER --start; ...; king profile PIER --stop

It prints the hottest arms and lines. Open the file in speedscope, or give a .folded one to
flamegraph.pl.)";

constexpr uint64_t max_rate = 10'000;
constexpr double max_seconds = 1e6;

Noun ask_profiler(Heap& heap, const std::string& pier, Noun command) {
  return slot(ask_ship(heap, pier, heap.cell("profile"_tas, command)), 3).value_or(Noun());
}

void start(Heap& heap, const std::string& pier, uint64_t rate) {
  const Noun answer = ask_profiler(heap, pier, heap.tuple("start", rate));
  if (answer.is("running"_tas)) {
    throw Error(
        fmt::format("{0} is being profiled; end that with `king profile {0} --stop`", pier));
  }
  if (answer.is_zero()) throw Error("this serf has no profiler; run the ship without --serf-bin");
}

// Until a signal asks to end, the time is up, or the ship stops. With 0, there is no time limit.
void wait(const std::string& pier, double seconds) {
  sigset_t endings;
  sigemptyset(&endings);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&endings, signal);
  sigprocmask(SIG_BLOCK, &endings, nullptr);
  const File signals = File::adopt(signalfd(-1, &endings, SFD_CLOEXEC), "signals");
  const File ship = connect_to_control_socket(pier);
  fmt::print(stderr, "profiling {}; Ctrl-C ends it\n", pier);
  pollfd watched[] = {{signals.descriptor(), POLLIN, 0}, {ship.descriptor(), POLLIN, 0}};
  poll(watched, 2, seconds == 0 ? -1 : static_cast<int>(std::ceil(1000 * seconds)));
  // The signal is taken, so that only a second one ends this program.
  char taken[sizeof(signalfd_siginfo)];
  if (watched[0].revents != 0) std::ignore = signals.read_some(taken);
  sigprocmask(SIG_UNBLOCK, &endings, nullptr);
  if (watched[1].revents != 0) {
    throw Error(
        "the ship stopped, and took the samples; to profile up to its exit, start it with -P");
  }
}

void print_summary(const Profile& profile, size_t count) {
  double total = 0;
  for (const Profile::Sample& sample : profile.samples) {
    total += static_cast<double>(sample.nanoseconds) / 1e9;
  }
  fmt::print("{:.3f} s of processor time in Nock\n", total);
  const auto arms = hottest_arms(profile);
  if (!arms.empty()) fmt::print("\n   own   total  arm\n");
  for (const ArmTime& arm : std::span(arms).first(std::min(count, arms.size()))) {
    fmt::print("{:5.1f}%  {:5.1f}%  {}{}{}\n", 100 * arm.self_seconds / total,
               100 * arm.total_seconds / total, arm.arm, arm.place.empty() ? "" : "  ", arm.place);
  }
  const auto lines = hottest_lines(profile);
  if (!lines.empty()) fmt::print("\n   own  line\n");
  for (const ArmTime& line : std::span(lines).first(std::min(count, lines.size()))) {
    fmt::print("{:5.1f}%  {}\n", 100 * line.self_seconds / total, line.arm);
  }
}

int profile_ship(Arguments& arguments) {
  std::string pier;
  std::string output = "profile.json";
  double seconds = 0;
  uint64_t rate = usual_sample_rate;
  uint64_t top = 15;
  bool only_starts = false;
  bool only_stops = false;
  arguments.pier(pier);
  arguments.option("-o,--output", "FILE", &output,
                   "The flame graph, as .json or .folded (default profile.json)");
  arguments.option("-s,--seconds", "N", &seconds, "Stop after this long, and not only at Ctrl-C");
  arguments.option("--rate", "N", &rate, "Samples a second (default 1000)");
  arguments.option("--top", "N", &top, "How many arms and lines to print (default 15)");
  arguments.flag("--start", only_starts, "Switch the profiler on, and exit");
  arguments.flag("--stop", only_stops, "Switch it off, and report");
  arguments.footer(examples);
  arguments.parse();
  if (int{only_starts} + int{only_stops} + int{arguments.has("--seconds")} > 1) {
    throw Error("give only one of --start, --stop and --seconds");
  }
  if (only_starts && arguments.has("--output")) throw Error("give -o with --stop, not --start");
  if (rate == 0 || rate > max_rate) throw Error(fmt::format("--rate must be 1 to {}", max_rate));
  if (arguments.has("--seconds") && !(seconds > 0 && seconds <= max_seconds)) {
    throw Error("--seconds must be over 0 and at most 1000000");
  }
  // The samples are gone once the profiler stops, so a bad file name must be found before that.
  const std::filesystem::path file = std::filesystem::absolute(output);
  if (file.extension() != ".json" && file.extension() != ".folded") {
    throw Error(fmt::format("cannot tell the format of {}; end it in .json or .folded", output));
  }
  if (!only_starts && access((exists(file) ? file : file.parent_path()).c_str(), W_OK) != 0) {
    throw Error(fmt::format("cannot write {}: {}; choose a file with -o", output, strerror(errno)));
  }

  Heap heap;
  if (!only_stops) start(heap, pier, rate);
  if (only_starts) return 0;
  if (!only_stops) wait(pier, seconds);
  const Noun report = ask_profiler(heap, pier, heap.tuple("stop", 0));
  if (report.is_zero()) {
    throw Error("no profile was running, or the serf has restarted; begin one with --start");
  }
  const Profile profile = read_profile(report);
  write_flame_graph(profile, output);
  print_summary(profile, top);
  fmt::print("\nwrote {}\n", output);
  return 0;
}

const Command profile{"profile", "Find which arms and lines a running ship spends its time in",
                      profile_ship};

}  // namespace
}  // namespace fief
