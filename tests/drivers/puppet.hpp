// A real king and serf on puppet.hoon, a kernel that does as it is told. Its pill is remade with
// `scripts/make-starter tests/drivers/puppet.pill tests/drivers/puppet.hoon`.
#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>
#include <vector>

#include "tests/king/fixture.hpp"

namespace fief::test {

// Nouns are given as text that `parse_noun` reads. They come back as `untyped_text` writes them.
struct Puppet : PierFixture {
  // With no flags, Ames takes any port.
  void boot(Words flags = {"-p", "0"}, const std::string& ship = "zod");

  // One of the orders that puppet.hoon lists. On return, its effects have been applied.
  void order(std::string_view card);
  void emit(std::string_view wire, std::string_view card);

  // The events whose cards have this tag, oldest first, each [[vane wire...] tag data].
  std::vector<Noun> heard(std::string_view tag);
  // Waits until there are that many, and then has the kernel forget all events.
  std::vector<Noun> take(std::string_view tag, size_t count);
  // The same for one, as text.
  std::string take(std::string_view tag);
  // `noun` as `take` would write it.
  std::string text(std::string_view noun);

  Heap heap;  // It never collects.
};

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace fief::test
