#include "tests/serf/trace.hpp"

#include <fmt/core.h>

#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/tank.hpp"

namespace fief::test {
namespace {

constexpr uint64_t boot_mug = 0x6c03f6f7;

Noun part(Noun noun, uint64_t axis) {
  const std::optional<Noun> found = slot(noun, axis);
  if (!found) throw Error("a noun in the trace, the pill or a reply has the wrong shape");
  return *found;
}

// The first goof in a reply that is not %done.
Noun goof_of(Noun reply) {
  if (reply.head().is("play"_tas)) return part(reply, 31);
  return part(reply, 6).is("swap"_tas) ? part(part(reply, 62), 30) : part(reply, 14);
}

}  // namespace

Trace::Trace(Heap& heap, const std::filesystem::path& trace, const std::filesystem::path& pill)
    : heap_(heap) {
  const Noun content = cue(heap, read_file(pill));
  const auto from_pill = [&](uint64_t axis, Noun index) {
    return to_items(part(content, axis)).value().at(index.value());
  };
  const std::vector<Noun> items = to_items(cue(heap, read_file(trace))).value();
  for (const Noun item : items) {
    mugs_.push_back(part(item, 2).value());
    const Noun tag = part(item, 6);
    const Noun data = part(item, 7);
    if (tag.is("boot"_tas)) {
      events_.push_back(from_pill(14, data));
    } else if (tag.is("job"_tas)) {
      events_.push_back(data);
    } else {
      const Noun ovum = from_pill(tag.is("kernel"_tas) ? 30 : 31, data.tail());
      events_.push_back(heap.cell(data.head(), ovum));
    }
  }
  mugs_.at(boot_length - 1) = boot_mug;
}

void Trace::boot(SerfProcess& serf) const {
  const Noun events = heap_.list(std::span(events_).first(boot_length));
  check(boot_length, serf.ask(heap_.tuple("play", 1, events)), 7);
}

void Trace::work(SerfProcess& serf, uint64_t first, uint64_t last) const {
  for (uint64_t event = first; event <= last; ++event) {
    check(event, serf.ask(heap_.tuple("work", 0, events_.at(event - 1))), 30);
  }
}

void Trace::check(uint64_t event, Noun reply, uint64_t mug_axis) const {
  if (!part(reply, 6).is("done"_tas)) {
    const Noun goof = goof_of(reply);
    std::string text = fmt::format("event {} failed with %{}", event, *to_text(part(goof, 2)));
    for (const std::string& line : layout_tang(goof.tail())) text += "\n" + line;
    throw Error(text);
  }
  const uint64_t mug = part(reply, mug_axis).value();
  if (mug != mug_after(event)) {
    throw Error(fmt::format("event {} gave mug {:#x}, not {:#x}", event, mug, mug_after(event)));
  }
}

}  // namespace fief::test
