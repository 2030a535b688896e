// Times a serf on the golden trace, and checks every mug.
#include <fmt/core.h>

#include <chrono>

#include "common/error.hpp"
#include "common/protocol.hpp"
#include "tests/serf/trace.hpp"

namespace fief::test {
namespace {

constexpr std::string_view usage = R"(Usage: replay_trace SERF_BIN PILL DIR
Prints "boot SECONDS" and "events SECONDS". PILL is brass-417.pill. The serf saves in DIR after
the boot, as it would under a king, so a second run in the same DIR times only the events.
)";

template <typename Work>
void timed(std::string_view name, Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  fmt::print("{} {:.3f}\n", name, seconds.count());
  std::fflush(stdout);
}

void replay(const char* program, const char* pill, const char* directory) {
  Heap heap;
  const Trace trace(heap, FIEF_TRACE, pill);
  SerfProcess serf(heap, {.program = program,
                          .arguments = SerfArguments{.directory = directory}.words(),
                          .keep_errors = false});
  if (serf.ripe_event() == 0) {
    timed("boot", [&] { trace.boot(serf); });
    serf.ask(heap.tuple("live", "save", Trace::boot_length));
  } else if (serf.ripe_event() != Trace::boot_length) {
    throw Error(fmt::format("{} holds a snapshot of event {}", directory, serf.ripe_event()));
  }
  timed("events", [&] { trace.work(serf, Trace::boot_length + 1, trace.length()); });
  serf.send({heap.tuple("live", "exit", 0)});
  serf.finish();
}

}  // namespace
}  // namespace fief::test

int main(int argc, char** argv) {
  if (argc != 4) {
    fmt::print(stderr, "{}", fief::test::usage);
    return EXIT_FAILURE;
  }
  try {
    fief::test::replay(argv[1], argv[2], argv[3]);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    fmt::print(stderr, "replay_trace: {}\n", error.what());
    return EXIT_FAILURE;
  }
}
