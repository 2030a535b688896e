// The king's command line follows Vere's, so that habits and scripts carry over.
#include <unistd.h>

#include <span>

#include "common/command.hpp"
#include "common/error.hpp"
#include "king/serf_process.hpp"

namespace fief {
namespace {

char** main_arguments = nullptr;

// The king never runs Nock, so it becomes the serf for these.
[[noreturn]] int hand_over_to_serf(Arguments& /*arguments*/) {
  std::string serf = own_serf();
  main_arguments[0] = serf.data();
  execv(serf.c_str(), main_arguments);
  throw_system_error("cannot start " + serf);
}

const Command nock{"nock", "Run Nock", hand_over_to_serf};
const Command eval{"eval", "Run Hoon, or turn nouns into jam and back", hand_over_to_serf};
const Command pill{"pill", "Make a pill from source, or describe one", hand_over_to_serf};

[[noreturn]] int explain_upgrades(Arguments& /*arguments*/) {
  throw Error("Fief keeps no copy of itself in a pier; to upgrade, install it and start the ship");
}

[[noreturn]] int explain_mass(Arguments& /*arguments*/) {
  throw Error("start the ship, and run `king dojo PIER '|mass'`");
}

// Vere's, which would otherwise be taken for the names of piers.
const Command dock{"dock", "", explain_upgrades};
const Command next{"next", "", explain_upgrades};
const Command grab{"grab", "", explain_mass};
const Command mass{"mass", "", explain_mass};

}  // namespace
}  // namespace fief

int main(int count, char** arguments) {
  fief::main_arguments = arguments;
  return fief::run_command_line("king", "king", std::span(arguments, count));
}
