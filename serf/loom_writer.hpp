// Adds nouns to the end of a loom's file, with one copy of each, in a fixed amount of memory.
//
// A cell is written after its parts, so equal cells have the same two words, and no nouns are ever
// compared. Most cells come straight after one of their parts, and are found again by looking
// there. Only the others need a place in a table. Once that is full it forgets old entries, and
// some duplicates stay.
#pragma once

#include <cstdint>
#include <span>
#include <stop_token>

#include "common/collector.hpp"
#include "serf/loom_format.hpp"
#include "serf/scratch.hpp"

namespace fief {

// The nouns that it gives can be read only once they are flushed, and the file is the one mapped.
class LoomWriter {
 public:
  // `file` outlives the writer. `expected_bytes` sizes the tables.
  LoomWriter(const File& file, LoomEnd end, uint64_t expected_bytes);

  // Each part is direct, or from this writer, or in the file already. `mug` is 0 if not known.
  Noun cell(Noun head, Noun tail, uint32_t mug);
  Noun atom(Noun big);
  // As a heap's, with no other call in between.
  std::span<uint64_t> begin_atom(size_t limb_count);
  Noun finish_atom(std::span<uint64_t> limbs);

  // Writes what is held back, without syncing it.
  LoomEnd flush();

 private:
  // Offsets in the file, by hash.
  class Table {
   public:
    explicit Table(uint64_t size);
    // The offset under `hash` that `is_wanted` takes. If there is none, `fresh` becomes that.
    template <typename IsWanted>
    uint64_t find_or_add(uint64_t hash, uint64_t fresh, IsWanted is_wanted);

   private:
    Region memory_;
    std::span<uint64_t> entries_;
  };

  // Makes room in the extent, and gives the offset at which the next noun will be.
  uint64_t prepare(size_t size);
  [[nodiscard]] std::byte* at(uint64_t offset) const;
  [[nodiscard]] bool has_written(Noun noun) const;
  [[nodiscard]] uint32_t mug_of(Noun part) const;
  Noun keep_atom(uint32_t size, uint32_t mug);

  const File& file_;
  uint64_t start_;
  LoomEnd end_;
  MappedFile flushed_;
  Region extent_;
  size_t used_ = sizeof(ExtentHeader);
  Noun last_ = Noun::from_word(0);  // What ends at `used_`.
  Table cells_;
  Table atoms_;
};

// Copies nouns with a writer, and remembers where each went. It changes none of them.
class Mover final : public Moves {
 public:
  // What lies below `floor` is in the writer's file already.
  Mover(LoomWriter& writer, const std::byte* floor, const std::filesystem::path& scratch_folder);

  // Gives the copy of each root. Throws Stopped if that is requested.
  Snapshot move(Snapshot snapshot, const std::stop_token& stop = {});
  bool redirect(Noun& place) const override;

  struct Stopped {};

 private:
  Noun move(Noun root, const std::stop_token& stop);
  Noun copy_of(Noun noun);

  LoomWriter& writer_;
  const std::byte* floor_;
  Scratch scratch_;
  ScratchTable<Noun> copies_{scratch_};
  ScratchStack<Noun> waiting_{scratch_};
};

}  // namespace fief
