#include "serf/loom.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>
#include <chrono>

#include "common/mug.hpp"
#include "serf/census.hpp"

namespace fief {
namespace {

namespace interprocess = boost::interprocess;

constexpr uint64_t reserved_bytes = uint64_t{1} << 40;
// A file smaller than this is not worth rewriting.
constexpr uint64_t small_file_bytes = uint64_t{1} << 20;
// The live nouns are measured when the file has grown by a quarter, and after this many saves.
constexpr uint64_t saves_per_weighing = 64;
// Each extent may cost one of the process's 65,530 mappings.
constexpr uint64_t max_extents = 8192;

std::byte* address_of(uint64_t offset) { return std::bit_cast<std::byte*>(loom_address + offset); }

// Fills the loom's whole range with zeroed memory, which extents are built in and then mapped over.
void reserve(int placement) {
  if (mmap(address_of(0), reserved_bytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1, 0) != address_of(0)) {
    throw_system_error("cannot reserve the loom's addresses");
  }
  madvise(address_of(0), reserved_bytes, MADV_DONTDUMP);
}

File lock(const std::filesystem::path& folder) {
  create_directories_durably(folder);
  File file(folder, O_RDONLY | O_DIRECTORY);
  if (!file.try_lock(std::chrono::seconds(1)))
    throw Error("another serf is using " + folder.string());
  return file;
}

// Roots that a collection keeps up to date.
class HeldRoots final : RootSet {
 public:
  HeldRoots(Heap& heap, std::span<Noun> nouns) : RootSet(heap), nouns_(nouns) {}

 private:
  void trace(Collector& collector) override {
    for (Noun& noun : nouns_) collector.visit(noun);
  }

  std::span<Noun> nouns_;
};

}  // namespace

Loom::Loom(const std::filesystem::path& directory)
    : path_(directory / ".urb" / "fief" / "loom"),
      draft_path_(path_.string() + ".new"),
      lock_(lock(path_.parent_path())) {
  reserve(MAP_FIXED_NOREPLACE);
  unlink(draft_path_.c_str());
}

Loom::~Loom() = default;

std::optional<Snapshot> Loom::load() {
  if (!std::filesystem::exists(path_)) return std::nullopt;
  file_ = File(path_, O_RDWR);
  root_ = read_root(file_);
  open_mapping();
  return root_.snapshot;
}

void Loom::save(Heap& heap, Snapshot snapshot) {
  // A mug computed later would make its page private.
  for (const Noun root : snapshot.roots) mug(root);
  if (file_.is_open() && !wants_compaction_) {
    if (snapshot.event == root_.snapshot.event) return;
    wants_compaction_ = root_.extent_count >= max_extents || is_mostly_garbage(snapshot);
  }
  if (file_.is_open() && !wants_compaction_) {
    const uint64_t start = root_.length;
    append(heap, snapshot);
    map_from(start);
  } else {
    rewrite(heap, snapshot);
  }
}

bool Loom::is_mostly_garbage(const Snapshot& snapshot) {
  if (root_.length < small_file_bytes) return false;
  const bool has_grown = root_.length > root_.weighed_length + root_.weighed_length / 4;
  if (!has_grown && root_.extent_count % saves_per_weighing != 0) return false;
  root_.weighed_length = root_.length;

  Census census;
  uint64_t live_bytes = 0;
  for (const Noun root : snapshot.roots) live_bytes += census.measure(root);
  return root_.length > 2 * live_bytes;
}

void Loom::rewrite(Heap& heap, Snapshot snapshot) {
  {
    const HeldRoots held(heap, snapshot.roots);
    heap.collect(Depth::loom);
  }
  regions_.clear();
  reserve(MAP_FIXED);
  meld(snapshot.roots);

  root_ = {};
  wants_compaction_ = false;
  try {
    file_ = File(draft_path_, O_RDWR | O_CREAT | O_TRUNC);
    append(heap, snapshot);
    rename_durably(draft_path_, path_);
  } catch (const Error&) {
    unlink(draft_path_.c_str());
    throw;
  }
  file_ = File(path_, O_RDWR);
  open_mapping();
}

void Loom::append(Heap& heap, Snapshot snapshot) {
  std::byte* const begin = address_of(root_.length);
  const size_t used = heap.evacuate(snapshot.roots, begin + sizeof(ExtentHeader)) - begin;
  const size_t size = (used + loom_block_bytes - 1) / loom_block_bytes * loom_block_bytes;
  Census census(begin);
  for (const Noun root : snapshot.roots) census.walk(root, [](Cell& cell) { cell.stamp = 0; });

  if (root_.extent_count == 0) root_.weighed_length = root_.length + size;
  root_.snapshot = snapshot;
  append_extent(file_, root_, {begin, size});
}

void Loom::open_mapping() {
  mapping_ = std::make_unique<interprocess::file_mapping>(path_.c_str(), interprocess::read_only);
  map_from(0);
}

// The mapping is private because `equal` and the compiler write to nouns, and the file must not
// change.
void Loom::map_from(uint64_t offset) {
  regions_.emplace_back(*mapping_, interprocess::copy_on_write, offset, root_.length - offset,
                        address_of(offset), MAP_FIXED | MAP_NORESERVE);
}

}  // namespace fief
