#include "tests/crash/journal.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/error.hpp"

namespace fief::crash {
namespace {

constexpr size_t mapped_bytes = size_t{1} << 30;

// Calls `transfer` on the bytes of each field in turn, to fill them or to copy them out.
template <typename Transfer>
void transfer_fields(Entry& entry, Transfer transfer) {
  const auto numbers = [&](auto&... each) { (transfer(&each, sizeof each), ...); };
  numbers(entry.kind, entry.has_failed, entry.released, entry.file, entry.offset,
          entry.name.directory, entry.old_name.directory);
  for (std::string* text : {&entry.name.text, &entry.old_name.text, &entry.bytes}) {
    size_t size = text->size();
    numbers(size);
    text->resize(size);
    transfer(text->data(), size);
  }
}

}  // namespace

uint64_t inode_at(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? inode_of(status) : 0;
}

// It cannot use common/file.hpp, whose changes it records.
Journal::Journal(const char* path) {
  const bool is_new = access(path, F_OK) != 0;
  const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  ensure(file >= 0 && (!is_new || ftruncate(file, mapped_bytes) == 0), "cannot open the journal");
  void* mapped = mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  ensure(mapped != MAP_FAILED, "cannot map the journal");
  madvise(mapped, mapped_bytes, MADV_RANDOM);
  close(file);
  shared_ = static_cast<Shared*>(mapped);
  if (!is_new) return;
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&shared_->mutex, &attributes);
}

Journal::~Journal() { munmap(shared_, mapped_bytes); }

void Journal::lock() {
  if (pthread_mutex_lock(&shared_->mutex) == EOWNERDEAD) pthread_mutex_consistent(&shared_->mutex);
}

void Journal::unlock() { pthread_mutex_unlock(&shared_->mutex); }

// The size is set last, so a process that is killed here leaves no half of an entry.
void Journal::add(Entry entry) {
  entry.released = shared_->released;
  size_t size = shared_->size;
  transfer_fields(entry, [&](const void* field, size_t count) {
    ensure(sizeof(Shared) + size + count <= mapped_bytes, "the journal is full");
    std::memcpy(reinterpret_cast<char*>(shared_ + 1) + size, field, count);
    size += count;
  });
  shared_->size = size;
}

std::vector<Entry> Journal::take() {
  std::vector<Entry> entries;
  for (size_t at = 0; at < shared_->size;) {
    transfer_fields(entries.emplace_back(), [&](void* field, size_t count) {
      std::memcpy(field, reinterpret_cast<const char*>(shared_ + 1) + at, count);
      at += count;
    });
  }
  shared_->size = 0;
  return entries;
}

}  // namespace fief::crash
