// Runs the king's commands, and looks at what they print.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <sstream>

#include "tests/king/fixture.hpp"

namespace fief::test {

inline Exit run_king(const Words& arguments) { return run({king_program(), arguments}); }

// Requires that it succeeds.
inline std::string output_of(const Command& command) {
  const Exit exit = run(command);
  REQUIRE_MESSAGE(exit.status == 0, exit.errors);
  return exit.output;
}

inline std::string king_output(const Words& arguments) {
  return output_of({king_program(), arguments});
}

// `arguments` are $0, $1 and so on.
inline Command shell(const std::string& script, Words arguments = {}) {
  arguments.insert(arguments.begin(), {"bash", "-c", script});
  return {"/usr/bin/env", arguments};
}

inline Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace fief::test
