// The serf's files. An input is a mode, then:
//
//   damage to a real loom, which must then give a state that was saved, or be refused;
//   the same with the checksums put right, where the roots and extents must still do no harm. The
//     nouns are not read, since a serf trusts those that pass their checksum;
//   a rock, which must load as `cue` reads it, and come through a save and a compaction.
#include "serf/loom.hpp"

#include <xxhash.h>

#include <algorithm>
#include <csignal>

#include "common/jam.hpp"
#include "common/mug.hpp"
#include "common/noun_text.hpp"
#include "common/protocol.hpp"
#include "serf/jam_file.hpp"
#include "tests/fuzz/files.hpp"

namespace fief::fuzz {
namespace {

namespace fs = std::filesystem;

enum Mode : char { damaged, forged, rock };

constexpr const char* states[]{"[1 2 3]", "[[1 2 3] 'a cord that is a big atom' ~[4 5]]",
                               "[[6 7] 8]"};

Heap& the_heap() {
  static Heap heap({.nursery_bytes = size_t{64} << 10});
  return heap;
}

struct FaultHandlers {
  FaultHandlers() { sigaction(SIGSEGV, nullptr, &before); }
  struct sigaction before = {};
};

// A loom takes over faults, to check large files as they are read. Here a fault is a finding, and
// must reach the handler that reports it.
struct PlainLoom : FaultHandlers, Loom {
  explicit PlainLoom(const fs::path& folder) : Loom(folder, false) {
    for (const int signal : {SIGSEGV, SIGBUS}) sigaction(signal, &before, nullptr);
  }
};

void save(Loom& loom, uint64_t event, Noun state) {
  loom.save(the_heap(), {event, mug(state), {state}});
}

std::string sound_loom() {
  const fs::path& folder = emptied_folder();
  PlainLoom loom(folder);
  for (size_t i = 0; i < std::size(states); ++i)
    save(loom, i + 1, parse_noun(the_heap(), states[i]));
  return read_file(loom_path(folder));
}

void seal(std::string& bytes) {
  std::vector<LoomEnd> ends{{}};
  for (size_t at = loom_slots_bytes; at + sizeof(ExtentHeader) <= bytes.size();) {
    const uint64_t size =
        std::clamp(word_at(bytes, at + 8), sizeof(ExtentHeader), bytes.size() - at);
    const uint64_t hash = XXH3_64bits_withSeed(&bytes[at + 8], size - 8, ends.back().hash);
    set_word(bytes, at, hash);
    ends.push_back({at += size, hash});
  }
  for (const size_t slot : {uint64_t{0}, loom_block_bytes}) {
    if (slot + sizeof(LoomRoot) > bytes.size()) return;
    const size_t at = slot + offsetof(LoomRoot, end);
    const auto end = std::ranges::find(ends, word_at(bytes, at), &LoomEnd::length);
    if (end != ends.end()) set_word(bytes, at + offsetof(LoomEnd, hash), end->hash);
    set_word(bytes, slot + offsetof(LoomRoot, hash),
             XXH3_64bits(&bytes[slot], offsetof(LoomRoot, hash)));
  }
}

void load_damaged(std::string_view input, bool is_forged) {
  static const std::string sound = sound_loom();
  std::string bytes = sound;
  while (!input.empty()) damage(bytes, input);
  const bool is_whole = bytes == sound;
  if (is_forged) seal(bytes);
  const fs::path& folder = emptied_folder();
  PlainLoom loom(folder);
  put_file(loom_path(folder), bytes);
  try {
    const Snapshot snapshot = loom.load().value();
    ensure(!is_whole || snapshot.event == std::size(states), "a whole loom gives an old state");
    if (!is_forged) {
      ensure(snapshot.event - 1 < std::size(states) &&
                 jam(snapshot.roots[0]) == jam(parse_noun(the_heap(), states[snapshot.event - 1])),
             "a state has changed");
    }
    read_index_strictly(File(loom_path(folder), O_RDONLY), UINT64_MAX);
    ensure(is_forged || bytes.starts_with(sound) || snapshot.event < std::size(states),
           "a check misses damage");
  } catch (const UnusableLoom&) {
    ensure(!is_whole, "a whole loom is refused");
  }
}

void load_rock(std::string_view jammed) {
  const std::optional<Noun> noun = try_cue(the_heap(), jammed);
  const std::string expected = noun ? jam(*noun) : "";
  const fs::path& folder = emptied_folder();
  const fs::path path = folder / "rock";
  put_file(path, jammed);
  try {
    PlainLoom loom(folder);
    const Noun state = loom.load_jam(path);
    ensure(jam(state) == expected, "a rock is not read as cue reads it");
    loom.compact_at_next_save();
    save(loom, 1, state);
  } catch (const Error&) {
    // Unlike `cue`, it refuses bytes past the noun's end.
    ensure(!noun || jammed != expected, "a whole rock is refused");
    return;
  }
  PlainLoom loom(folder);
  write_jam_file(path, loom.load().value().roots[0], folder);
  ensure(jam(cue(the_heap(), read_file(path))) == expected, "a state changes in a save or a cram");
}

void run_loom(std::string_view input) {
  const int mode = take(input) % 3;
  mode == rock ? load_rock(input) : load_damaged(input, mode == forged);
  the_heap().collect();
}

std::vector<std::string> loom_seeds() {
  std::vector<std::string> seeds{{damaged}, {forged}};
  for (const std::string& jammed : cue_target.seeds()) seeds.push_back(char{rock} + jammed);
  // One bit of each field of the roots, and of the first extent's header.
  for (const char block : {0, 0x10, 0x20}) {
    for (char at = 0; at < static_cast<char>(sizeof(LoomRoot)); at += 8) {
      seeds.push_back({forged, 4, at, block, 1});
    }
  }
  return seeds;
}

}  // namespace

const Target loom_target{run_loom, loom_seeds};

}  // namespace fief::fuzz
