// What the tests of pills, boots and moves share.
#pragma once

#include <fstream>

#include "common/jam.hpp"
#include "tests/king/fixture.hpp"
#include "tests/serf/fixture.hpp"

namespace fief::test {

namespace fs = std::filesystem;

// Requires that it succeeds. Gives its standard output, then its standard error.
inline std::string king_says(const Words& arguments) {
  const Exit exit = run_king(arguments);
  INFO(exit.output, exit.errors);
  REQUIRE(exit.status == 0);
  return exit.output + exit.errors;
}

inline size_t count_of(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

inline fs::path write_text(const fs::path& path, std::string_view text) {
  fs::create_directories(path.parent_path());
  std::ofstream(path) << text;
  return path;
}

inline fs::path write_jam(const fs::path& path, std::string_view noun) {
  Heap heap;
  return write_text(path, jam(parse_noun(heap, noun)));
}

}  // namespace fief::test
