#include "serf/pill/describe.hpp"

#include <fmt/core.h>

#include "common/aura.hpp"
#include "common/file.hpp"
#include "common/mug.hpp"
#include "common/pill.hpp"
#include "common/printable.hpp"

namespace fief {
namespace {

std::string counted(size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", format_ud(count), count == 1 ? one : many);
}

}  // namespace

std::string describe_pill(const std::filesystem::path& file) {
  Heap heap;
  const std::string bytes = read_file(file);
  const Pill pill = Pill::read(heap, bytes, file);
  std::string text;
  const auto add = [&](std::string_view name, const std::string& value) {
    text += fmt::format("{}: {}\n", name, printable(value));
  };

  add("kind", pill.is_ivory ? "ivory" : to_text(pill.name).value_or("unnamed"));
  add("size", format_ud(bytes.size()) + " bytes");
  add("mug", std::to_string(mug(pill.to_noun(heap))));
  if (const std::optional<Kelvins> kelvins = kelvins_of(pill.user)) add("kelvins", kelvins->text());
  if (const std::optional<Noun> formula = pill.compiler()) {
    add("compiler mug", std::to_string(mug(*formula)));
  }
  add("events", fmt::format("{} boot, {} kernel, {} user", pill.boot.size(), pill.kernel.size(),
                            pill.user.size()));
  for (const Noun ovum : pill.user) {
    if (const std::optional<PillDesk> desk = parked_desk(ovum)) {
      add("desk", fmt::format("%{}, {}", desk->name, counted(desk->files.size(), "file", "files")));
    }
  }
  if (const auto entries = to_items(pill.cache); entries && !entries->empty()) {
    add("cache", counted(entries->size(), "entry", "entries"));
  }
  return text;
}

}  // namespace fief
