// `king jets`. The serf writes the report, in serf/jets/report.cpp.
#include <fmt/core.h>

#include "common/command.hpp"
#include "common/error.hpp"
#include "common/printable.hpp"
#include "king/client.hpp"

namespace fief {
namespace {

int list_jets(Arguments& arguments) {
  std::string pier;
  arguments.pier(pier);
  arguments.footer(
      "The ship may be running or stopped. To run each jet beside its Nock, start the ship with\n"
      "FIEF_CHECK_JETS=1 in its environment.");
  arguments.parse();

  Heap heap;
  const auto lines = to_items(ask_serf(heap, pier, "jets"_tas, {}));
  if (!lines) throw Error("this ship's serf cannot list its jets; run it without --serf-bin");
  for (const Noun line : *lines) fmt::print("{}\n", printable(to_text(line).value_or("?")));
  return 0;
}

const Command jets{"jets", "List the jets that are bound or refused, and what is hot but unjetted",
                   list_jets};

}  // namespace
}  // namespace fief
