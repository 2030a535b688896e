#include "common/heap.hpp"

#include <doctest/doctest.h>

namespace fief::test {
namespace {

constexpr size_t nursery_cells = 4096;

struct SmallHeap {
  // Allocates until a collection is due, and collects. Gives the number of nurseries that it took.
  size_t fill(bool is_live) {
    size_t count = 0;
    for (; !heap.is_collection_due(); ++count) {
      const Noun longer = heap.cell({}, *list);
      if (is_live) list = longer;
    }
    heap.collect();
    return count / nursery_cells;
  }

  Heap heap{{.nursery_bytes = nursery_cells * sizeof(Cell)}};
  Root list{heap};
};

TEST_CASE_FIXTURE(SmallHeap, "the nursery stretches once in an event, if most of it survives") {
  CHECK(fill(true) == 1);
  CHECK(fill(true) == 1);
  heap.end_event();
  CHECK(fill(false) == 1);
  CHECK(fill(true) == 1);
  CHECK(fill(true) == 16);
  CHECK(fill(true) == 1);
  CHECK(fill(true) == 1);

  heap.end_event();
  CHECK(fill(true) == 1);
  heap.end_event();
  CHECK(fill(true) == 1);
}

}  // namespace
}  // namespace fief::test
