#include "common/noun_numbering.hpp"

#include <xxhash.h>

#include <utility>

#include "common/region.hpp"

namespace fief {

void* TableMemory::do_allocate(size_t size, size_t /*alignment*/) {
  if (size <= sizeof local_ - used_) {
    return local_ + std::exchange(used_, used_ + (size + 7) / 8 * 8);
  }
  if (size > huge_page_bytes && size > memory_limit() / 6) throw std::bad_alloc();
  auto* memory = static_cast<std::byte*>(operator new(size));
  if (size >= 2 * huge_page_bytes) {
    prefer_huge_pages(memory + -std::bit_cast<size_t>(memory) % huge_page_bytes, memory + size);
  }
  return memory;
}

void TableMemory::do_deallocate(void* memory, size_t /*size*/, size_t /*alignment*/) {
  if (std::bit_cast<size_t>(memory) - std::bit_cast<size_t>(&local_) >= sizeof local_) {
    operator delete(memory);
  }
}

void NumberTable::grow() {
  const size_t size = std::max<size_t>(32, entries_.size() * (entries_.size() < 65536 ? 4 : 2));
  std::pmr::vector<Entry> old(size, entries_.get_allocator());
  old.swap(entries_);
  room_ = size / 2;
  mask_ = size - 1;
  shift_ = std::countl_zero(mask_);
  for (const Entry& entry : old) {
    if (entry.number != 0) place(entry.key, [](uint32_t) { return false; }) = entry.number;
  }
}

uint32_t NounNumbering::of_big(Noun atom, uint64_t note) {
  const AtomView view(atom);
  uint32_t& index =
      big_indexes_.place(XXH3_64bits(view.data(), view.limbs().size_bytes()), [&](uint32_t other) {
        return std::ranges::equal(view.limbs(), AtomView(bigs_[other - 1].atom).limbs());
      });
  if (index == 0) {
    bigs_.push_back({atom, 0});
    index = static_cast<uint32_t>(bigs_.size());
  }
  return fill(bigs_[index - 1].number, note);
}

}  // namespace fief
