// The golden trace: the log of a real ship, with the kernel's mug after each event.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "tests/serf/serf_process.hpp"

namespace fief::test {

class Trace {
 public:
  // The events up to this one are the boot sequence.
  static constexpr uint64_t boot_length = 13;

  // Joins the trace to the pill whose content it leaves out.
  Trace(Heap& heap, const std::filesystem::path& trace, const std::filesystem::path& pill);

  [[nodiscard]] uint64_t length() const { return events_.size(); }
  [[nodiscard]] uint64_t mug_after(uint64_t event) const { return mugs_.at(event - 1); }

  // Each throws an Error that names the first event to fail or to give another mug.
  void boot(SerfProcess& serf) const;
  void work(SerfProcess& serf, uint64_t first, uint64_t last) const;

 private:
  void check(uint64_t event, Noun reply, uint64_t mug_axis) const;

  Heap& heap_;
  std::vector<Noun> events_;
  std::vector<uint64_t> mugs_;
};

}  // namespace fief::test
