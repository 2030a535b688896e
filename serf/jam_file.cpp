#include "serf/jam_file.hpp"

#include <fcntl.h>

#include "common/jam_bits.hpp"
#include "serf/loom_writer.hpp"
#include "serf/scratch.hpp"

namespace fief {
namespace {

using namespace jam_bits;

class FileEncoder {
 public:
  FileEncoder(const File& file, const std::filesystem::path& folder)
      : file_(file), scratch_(folder) {}

  void encode(Noun noun) {
    for (;;) {
      if (writer_.position() > 8 * piece_bytes) drain();
      if (noun.is_direct()) {
        put_direct(noun.value());
      } else if (uint64_t& first = firsts_[index_of(noun)]; first != 0) {
        writer_.put_number(reference_tag, first);
      } else if (first = position(); noun.is_big()) {
        writer_.put_big(AtomView(noun));
      } else {
        writer_.put(cell_tag.bits, cell_tag.count);
        tails_.push(noun.tail());
        noun = noun.head();
        continue;
      }
      if (tails_.empty()) break;
      noun = tails_.pop();
    }
    writer_.finish();
    file_.write(piece_);
  }

 private:
  static constexpr size_t piece_bytes = size_t{256} << 10;
  static constexpr int recent_bits = 16;

  struct Recent {
    uint64_t value;
    uint64_t position;
  };

  [[nodiscard]] uint64_t position() const { return written_bits_ + writer_.position(); }

  void drain() {
    file_.write(writer_.whole_bytes());
    written_bits_ += 8 * writer_.whole_bytes().size();
    writer_.drop_whole_bytes();
  }

  void put_direct(uint64_t value) {
    if (value > UINT16_MAX) {
      Recent& recent = recents_[value * 0x9e3779b97f4a7c15 >> (64 - recent_bits)];
      if (recent.value != value) {
        recent = {value, position()};
      } else if (std::bit_width(recent.position) < std::bit_width(value)) {
        return writer_.put_number(reference_tag, recent.position);
      }
    }
    writer_.put_number(atom_tag, value);
  }

  const File& file_;
  std::string piece_;
  BitWriter writer_{piece_};
  uint64_t written_bits_ = 0;
  Scratch scratch_;
  // Where each was written. Only the whole noun is at 0, and that is never met again.
  ScratchTable<uint64_t> firsts_{scratch_};
  ScratchStack<Noun> tails_{scratch_};
  std::vector<Recent> recents_{size_t{1} << recent_bits};
};

[[noreturn]] void malformed() { throw Error("not a jammed noun: it is damaged or cut short"); }

// Few items are ever referred to. A first pass finds out which, and the second keeps only those.
class FileDecoder {
 public:
  FileDecoder(std::string_view bytes, const std::filesystem::path& folder)
      : bytes_(bytes), scratch_(folder) {}

  // Gives about the size of the noun.
  uint64_t survey() {
    BitReader reader(bytes_);
    uint64_t size = 0;
    for (uint64_t pending = 1; pending > 0; --pending) {
      const uint64_t start = reader.position();
      if (start >= reader.end()) malformed();
      const uint64_t bits = reader.peek();
      if ((bits & 3) == cell_tag.bits) {
        reader.skip(cell_tag.count);
        size += sizeof(Cell);
        pending += 2;
      } else if ((bits & 3) == reference_tag.bits) {
        const uint64_t target = reader.take_reference(bits);
        if (target >= start) malformed();
        wanted_[target / 64] |= uint64_t{1} << target % 64;
      } else if (const std::optional<uint64_t> count = reader.take_size(atom_tag, bits)) {
        reader.skip(*count);
        size += *count / 64 * sizeof(uint64_t);
      } else {
        malformed();
      }
    }
    // Damage can end the noun early.
    for (; reader.position() < reader.end(); reader.skip(word_bits)) {
      if (reader.peek() != 0) malformed();
    }
    return size;
  }

  Noun decode(LoomWriter& writer) {
    struct Open {
      Noun* kept;
      Noun head;
    };
    ScratchStack<Open> open(scratch_);
    for (BitReader reader(bytes_);;) {
      const uint64_t start = reader.position();
      const uint64_t bits = reader.peek();
      if ((bits & 3) == cell_tag.bits) {
        open.push({place_for(start), none});
        reader.skip(cell_tag.count);
        continue;
      }
      Noun noun = (bits & 1) == atom_tag.bits ? *place_for(start) = reader.take_atom(bits, writer)
                                              : kept_at(reader.take_reference(bits));
      if (noun.is(none)) malformed();
      while (!open.empty() && !open.top().head.is(none)) {
        const Open done = open.pop();
        noun = *done.kept = writer.cell(done.head, noun, 0);
      }
      if (open.empty()) return noun;
      open.top().head = noun;
    }
  }

 private:
  // It holds `none` until the item is whole.
  Noun* place_for(uint64_t position) {
    if ((wanted_.get(position / 64) >> position % 64 & 1) == 0) return &unwanted_;
    starts_[position / 64].add(position, kept_count_);
    return &kept_[kept_count_++];
  }

  [[nodiscard]] Noun kept_at(uint64_t position) const {
    const Starts starts = starts_.get(position / 64);
    return starts.has(position) ? kept_.get(starts.number_of(position)) : none;
  }

  std::string_view bytes_;
  Scratch scratch_;
  ScratchTable<uint64_t> wanted_{scratch_};
  ScratchTable<Starts> starts_{scratch_};
  ScratchTable<Noun> kept_{scratch_};
  uint64_t kept_count_ = 0;
  Noun unwanted_;
};

}  // namespace

void write_jam_file(const std::filesystem::path& path, Noun noun,
                    const std::filesystem::path& scratch_folder) {
  DraftFile draft(path);
  FileEncoder(draft.file(), scratch_folder).encode(noun);
  draft.commit();
}

Noun read_jam_file(const std::filesystem::path& path, const File& loom, LoomEnd& end,
                   const std::filesystem::path& scratch_folder) {
  const File file(path, O_RDONLY);
  const uint64_t size = file.size();
  if (size == 0) malformed();
  const MappedFile mapped(file, MappedFile::Mode::read, size);
  FileDecoder decoder({reinterpret_cast<const char*>(mapped.begin()), size}, scratch_folder);
  LoomWriter writer(loom, end, decoder.survey());
  const Noun noun = decoder.decode(writer);
  end = writer.flush();
  return noun;
}

}  // namespace fief
