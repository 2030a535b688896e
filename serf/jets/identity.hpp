// What a core is, whatever it is called: a hash of its code and of all the code above it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "serf/jets/registry.hpp"

namespace fief {

// An XXH3-128.
struct Identity {
  uint64_t high = 0;
  uint64_t low = 0;

  bool operator<(const Identity& other) const {
    return high != other.high ? high < other.high : low < other.low;
  }
};

// Remembers the large nouns that it has hashed, by address, so it must not outlive a collection.
class Identifier {
 public:
  // Hashes a core's battery, its parent's axis and its parent's identity. A root has its payload in
  // place of those, and `parent` is ignored.
  Identity identify(const Registration& core, Identity parent);

 private:
  struct Memo {
    Noun noun;
    Identity hash;
  };

  Identity hash(Noun noun);
  Memo& memo_for(Noun noun);
  void remember(Noun noun, Identity hash);

  std::vector<Memo> memos_ = std::vector<Memo>(256);  // Open addressing; 0 marks a free place.
  size_t memo_count_ = 0;
};

// Names the claim that a jet stands for a core.
Identity identify_claim(Identity core, std::string_view label);

// Whether the claim is in known_claims.inc.
bool is_known_claim(Identity claim);

}  // namespace fief
