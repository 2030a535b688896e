#include "serf/jets/identity.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "common/work_stack.hpp"

namespace fief {
namespace {

// Ascending.
constexpr Identity known_claims[] = {
#include "serf/jets/known_claims.inc"
};

// A noun that took less work than this is cheaper to hash again than to remember.
constexpr uint64_t min_remembered_work = 32;

[[gnu::always_inline]] inline Identity hash_pair(Identity first, Identity second) {
  const uint64_t words[] = {first.high, first.low, second.high, second.low};
  const XXH128_hash_t hash = XXH3_128bits(words, sizeof(words));
  return {hash.high64, hash.low64};
}

Identity hash_text(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), 1);
  return {hash.high64, hash.low64};
}

}  // namespace

Identifier::Memo& Identifier::memo_for(Noun noun) {
  for (size_t i = noun.word() * 0x9e3779b97f4a7c15 >> 32;; ++i) {
    Memo& memo = memos_[i & (memos_.size() - 1)];
    if (memo.noun.is(noun) || memo.noun.is_zero()) return memo;
  }
}

void Identifier::remember(Noun noun, Identity hash) {
  if (++memo_count_ > memos_.size() / 2) {
    for (const Memo& memo : std::exchange(memos_, std::vector<Memo>(4 * memos_.size()))) {
      if (!memo.noun.is_zero()) memo_for(memo.noun) = memo;
    }
  }
  memo_for(noun) = {noun, hash};
}

// A cell's hash is that of its parts' hashes. Batteries hold types, which are vast as trees.
Identity Identifier::hash(Noun noun) {
  struct Pending {
    Noun cell;
    uint64_t work_before;
    bool has_head;
    Identity head;
  };
  WorkStack<Pending> pending;
  uint64_t work = 0;  // Not counting what has been remembered.
  for (;;) {
    Identity hash;
    if (noun.is_direct()) {
      hash = {0, noun.value()};
    } else if (const Memo& memo = memo_for(noun); memo.noun.is(noun)) {
      hash = memo.hash;
    } else if (noun.is_big()) {
      hash = hash_text(AtomView(noun).bytes());
      if (noun.big()->size > min_remembered_work) remember(noun, hash);
    } else {
      pending.push({noun, work++, false, {}});
      noun = noun.head();
      continue;
    }
    while (!pending.empty() && pending.top().has_head) {
      const Pending done = pending.pop();
      hash = hash_pair(done.head, hash);
      if (work - done.work_before < min_remembered_work) continue;
      remember(done.cell, hash);
      work = done.work_before;
    }
    if (pending.empty()) return hash;
    pending.top().has_head = true;
    pending.top().head = hash;
    noun = pending.top().cell.tail();
  }
}

Identity Identifier::identify(const Registration& core, Identity parent) {
  const Identity above = core.parent != nullptr ? parent : hash(core.payload);
  return hash_pair(hash(core.battery), hash_pair({0, core.parent_axis}, above));
}

Identity identify_claim(Identity core, std::string_view label) {
  return hash_pair(core, hash_text(label));
}

bool is_known_claim(Identity claim) {
  return std::binary_search(std::begin(known_claims), std::end(known_claims), claim);
}

}  // namespace fief
