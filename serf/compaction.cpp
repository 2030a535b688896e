#include "serf/compaction.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "common/mug.hpp"
#include "common/thread.hpp"
#include "serf/census.hpp"

namespace fief {
namespace {

// What an unasked compaction leaves free on the disk, for its own tables and for the event log.
uint64_t spare_bytes(uint64_t live_bytes) { return live_bytes / 2 + (uint64_t{16} << 20); }

// Estimates the bytes of distinct nouns from their mugs. In a large loom it samples the small ones.
class DistinctBytes {
 public:
  explicit DistinctBytes(uint64_t length)
      : stride_(std::bit_ceil(length / bytes_per_stride + 1)), seen_(std::min(length, max_bits)) {}

  uint64_t add(Noun noun) {
    const uint64_t size = byte_size(noun);
    const uint64_t stride = size < max_sampled_bytes ? stride_ : 1;
    if ((cached_mug(noun) & (stride - 1)) != 0) return 0;
    auto bit = seen_[uint64_t{cached_mug(noun)} * seen_.size() >> 31];
    if (bit) return 0;
    bit = true;
    return size * stride;
  }

 private:
  static constexpr uint64_t max_bits = uint64_t{1} << 26;
  static constexpr uint64_t bytes_per_stride = uint64_t{128} << 20;
  static constexpr uint64_t max_sampled_bytes = 4096;

  uint64_t stride_;
  std::vector<bool> seen_;
};

uint64_t weigh(const LoomRoot& root, bool counts_duplicates, const std::filesystem::path& folder,
               const std::stop_token& stop) {
  Census census(folder);
  DistinctBytes distinct(counts_duplicates ? 0 : root.end.length);
  uint64_t bytes = 0;
  for (const Noun noun : root.snapshot.roots) {
    census.walk(noun, [&](Noun met) {
      if (stop.stop_requested()) throw Mover::Stopped{};
      bytes += counts_duplicates ? byte_size(met) : distinct.add(met);
    });
  }
  return bytes;
}

// The disk may have changed since the extents were checked, and a copy would get a new, good hash.
void check_again(const File& file, const LoomRoot& root, const std::stop_token& stop) {
  const std::optional<LoomIndex> index = read_index(file, root, 0);
  if (!index || !std::ranges::all_of(index->extents, [&](const Extent& extent) {
        if (stop.stop_requested()) throw Mover::Stopped{};
        return is_sound(file.descriptor(), extent);
      })) {
    throw UnusableLoom(fmt::format("the snapshot {} is damaged", file.name()));
  }
}

}  // namespace

Compaction::Compaction(std::filesystem::path path, const LoomRoot& root, Cause cause)
    : path_(std::move(path)),
      old_file_(path_, O_RDONLY),
      cause_(cause),
      newest_(root),
      thread_(start_thread([this](const std::stop_token& stop) {
        const auto start = std::chrono::steady_clock::now();
        try {
          run(stop);
        } catch (...) {
          failure_ = std::current_exception();
          // The event log may need the room.
          mover_.reset();
          writer_.reset();
          draft_.reset();
        }
        duration_ = std::chrono::steady_clock::now() - start;
        is_done_ = true;
      })) {}

void Compaction::follow(const LoomRoot& root) {
  const std::lock_guard lock(mutex_);
  newest_ = root;
}

LoomRoot Compaction::newest() {
  const std::lock_guard lock(mutex_);
  return newest_;
}

void Compaction::run(const std::stop_token& stop) {
  const std::filesystem::path folder = path_.parent_path();
  const LoomRoot root = newest();
  if (cause_ != Cause::request) {
    live_bytes_ = weigh(root, cause_ == Cause::time, folder, stop);
    if (root.end.length <= live_bytes_ + live_bytes_ / 2) return;
    std::error_code ignored;
    if (std::filesystem::space(folder, ignored).available <
        live_bytes_ + spare_bytes(live_bytes_)) {
      throw FileError(fmt::format("it needs room for a copy of {} MiB", live_bytes_ >> 20), ENOSPC);
    }
  }
  check_again(old_file_, root, stop);
  writer_.emplace(draft_.emplace(path_).file(), LoomEnd{}, root.end.length);
  mover_.emplace(*writer_, loom_byte(0), folder);
  catch_up(stop);
}

void Compaction::catch_up(const std::stop_token& stop) {
  for (LoomRoot root = newest(); root.number != copied_number_; root = newest()) {
    copied_.snapshot = mover_->move(root.snapshot, stop);
    copied_.end = writer_->flush();
    draft_->file().sync();
    copied_number_ = root.number;
  }
}

std::optional<LoomRoot> Compaction::finish() {
  thread_.join();
  if (failure_) std::rethrow_exception(failure_);
  if (!draft_) return std::nullopt;
  catch_up({});
  copied_.live_bytes = copied_.end.length;
  write_root(draft_->file(), copied_);
  return copied_;
}

}  // namespace fief
