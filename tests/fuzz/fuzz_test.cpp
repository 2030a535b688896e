// Keeps the fuzz targets working: each takes its seeds, and some changes to them.
#include <doctest/doctest.h>

#include <random>

#include "tests/fuzz/target.hpp"

namespace fief::fuzz {
namespace {

void run_briefly(const Target& target, int count) {
  std::vector<std::string> inputs = target.seeds();
  std::mt19937 random(1);
  while (count-- > 0) {
    std::string input = inputs[random() % inputs.size()];
    input.replace(random() % (input.size() + 1), random() % 2, 1 + random() % 3,
                  static_cast<char>(random()));
    inputs.push_back(input);
  }
  for (const std::string& input : inputs) CHECK_NOTHROW(target.run(input));
}

TEST_CASE("cue survives a short fuzzing") { run_briefly(cue_target, 2000); }
TEST_CASE("newt survives a short fuzzing") { run_briefly(newt_target, 2000); }
TEST_CASE("noun text survives a short fuzzing") { run_briefly(text_target, 2000); }
TEST_CASE("the control socket survives a short fuzzing") { run_briefly(control_target, 200); }
TEST_CASE("the log survives a short fuzzing") { run_briefly(log_target, 100); }
TEST_CASE("the loom survives a short fuzzing") { run_briefly(loom_target, 100); }
TEST_CASE("Nock survives a short fuzzing") { run_briefly(nock_target, 500); }

}  // namespace
}  // namespace fief::fuzz
