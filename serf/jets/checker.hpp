// The checking mode: runs a jet's Nock after the jet, and compares the two.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "serf/jets/plain_nock.hpp"

namespace fief {

class Checker {
 public:
  struct Tally {
    uint64_t agreed = 0;
    uint64_t differed = 0;
    uint64_t unfinished = 0;
  };

  // `find_jet` gives the jets that the Nock may call.
  Checker(Heap& heap, JetFinder find_jet) : heap_(heap), find_jet_(std::move(find_jet)) {}

  // As `Registry::check`.
  Noun check(const Jet& jet, Noun core, JetResult result);

  [[nodiscard]] std::map<std::string, Tally> tallies_by_label() const;

 private:
  using Clock = std::chrono::steady_clock;

  // Hoon counts in unary, so some calls would never finish. This bounds the time lost on them.
  struct Account {
    Tally tally;
    uint64_t spare_steps = 0;
    Clock::time_point refilled = {};
  };

  PlainResult run_nock(const Jet& jet, Noun core, Account& account);

  Heap& heap_;
  JetFinder find_jet_;
  std::map<std::pair<const Jet*, uint32_t>, Account> accounts_;  // By jet, and battery's mug.
};

// Names the jet, its arguments in `core`, and both outcomes.
std::string difference_text(const Jet& jet, Noun core, JetResult result, const PlainResult& plain);
// The start of a noun's text, however vast the noun.
std::string brief_text(Noun noun);

}  // namespace fief
