#include "common/pill.hpp"

#include <fmt/core.h>

#include <charconv>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/formula.hpp"
#include "common/jam.hpp"

namespace fief {
namespace {

// Sharing lets a small noun be a vast tree.
constexpr size_t max_desk_files = size_t{1} << 20;
// Each source names its kelvin in its first lines.
constexpr size_t kelvin_search_bytes = 4096;

bool read_list(Noun list, std::vector<Noun>& items) {
  std::optional<std::vector<Noun>> found = to_items(list);
  if (found) items = std::move(*found);
  return found.has_value();
}

// The text of /sys/NAME/hoon, or 0.
Noun system_source(const PillDesk& desk, std::string_view name) {
  for (const Noun file : desk.files) {
    Noun path, kind, mark, text, folder, stem, rest;
    if (unpack(file, path, kind, mark, text) && mark.is("hoon"_tas) && text.is_atom() &&
        unpack(path, folder, stem, rest) && folder.is("sys"_tas) && to_text(stem) == name) {
      return text;
    }
  }
  return {};
}

// As in `++  zuse  %409`, or `%k.136` for Hoon's own.
std::optional<uint64_t> kelvin_in(Noun source, std::string_view name) {
  const AtomView atom(source);
  const std::string_view text = atom.bytes().substr(0, kelvin_search_bytes);
  const std::string before = name == "hoon" ? "%k." : "++  " + std::string(name) + "  %";
  const size_t at = text.find(before);
  if (at == std::string_view::npos) return std::nullopt;
  uint64_t number = 0;
  if (std::from_chars(text.begin() + at + before.size(), text.end(), number).ec != std::errc{}) {
    return std::nullopt;
  }
  return number;
}

}  // namespace

Pill Pill::read(Heap& heap, std::string_view bytes, const std::string& file_name) {
  const std::optional<Noun> noun = try_cue(heap, bytes);
  if (!noun)
    throw Error(file_name + " is not a pill, or is damaged: it does not hold a jammed noun");
  Pill pill;
  Noun tag, body, boot, kernel, user;
  unpack(*noun, tag, body);
  pill.is_ivory = tag.is("ivory"_tas);
  if (pill.is_ivory) {
    boot = body;
  } else if (tag.is("cash"_tas) ? unpack(body, body, pill.cache) : tag.is("pill"_tas)) {
    if (!unpack(body, pill.name, boot, kernel, user)) boot = {};
  }
  if (boot.is_cell() && read_list(boot, pill.boot) && read_list(kernel, pill.kernel) &&
      read_list(user, pill.user)) {
    return pill;
  }
  throw Error(file_name + " is not a pill: its noun is not [%pill name boot kernel user]");
}

Noun Pill::to_noun(Heap& heap) const {
  if (is_ivory) return heap.cell("ivory"_tas, heap.list(boot));
  const Noun body = heap.tuple(name, heap.list(boot), heap.list(kernel), heap.list(user));
  return cache.is_cell() ? heap.tuple("cash", body, cache) : heap.tuple("pill", body);
}

// A brass pill's boot events: the event loop, the bootstrap, the compiler, hoon.hoon, arvo.hoon.
std::optional<Noun> Pill::compiler() const {
  if (boot.size() != 5 || !boot[2].is_cell() || !boot[3].is_atom()) return std::nullopt;
  return boot[2];
}

std::string default_ivory(std::string_view use, std::string_view flag) {
  const std::filesystem::path ivory = cache_folder() / "ivory-140.pill";
  if (std::filesystem::exists(ivory)) return ivory;
  throw Error(fmt::format("{} needs an ivory pill: name one with {}, or put it at {}", use, flag,
                          ivory.string()));
}

std::optional<PillDesk> parked_desk(Noun ovum) {
  Noun wire, tag, name, commit, rest, is_plain, parents, files;
  if (!unpack(ovum, wire, tag, name, commit, rest) || !tag.is("park"_tas) || name.is_cell() ||
      !unpack(commit, is_plain, parents, files) || !is_plain.is_zero()) {
    return std::nullopt;
  }
  PillDesk desk{std::string(AtomView(name).bytes()), {}};
  for (std::vector<Noun> nodes{files}; !nodes.empty();) {
    Noun file, left, right;
    const bool is_node = unpack(nodes.back(), file, left, right);
    nodes.pop_back();
    if (!is_node) continue;
    if (desk.files.size() == max_desk_files) throw Error("a desk in the pill has too many files");
    desk.files.push_back(file);
    nodes.insert(nodes.end(), {left, right});
  }
  return desk;
}

std::string Kelvins::text() const {
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    text += fmt::format("{}{} {}", i == 0 ? "" : ", ", names[i], numbers[i]);
  }
  return text;
}

std::optional<Kelvins> kelvins_of(std::span<const Noun> ova) {
  for (const Noun ovum : ova) {
    const std::optional<PillDesk> desk = parked_desk(ovum);
    if (!desk || desk->name != "base") continue;
    Kelvins kelvins{};
    for (size_t i = 0; i < Kelvins::names.size(); ++i) {
      const std::string_view name = Kelvins::names[i];
      const std::optional<uint64_t> number = kelvin_in(system_source(*desk, name), name);
      if (!number) return std::nullopt;
      kelvins.numbers[i] = *number;
    }
    return kelvins;
  }
  return std::nullopt;
}

Noun arvo_ovum(Heap& heap, Noun card) { return heap.cell(heap.tuple(0, "arvo"_tas, 0), card); }

Noun kelvins_ovum(Heap& heap, std::string_view nonce, const Kelvins& kelvins) {
  std::vector<Noun> items;
  for (size_t i = 0; i < Kelvins::names.size(); ++i) {
    items.push_back(heap.tuple(Kelvins::names[i], kelvins.numbers[i]));
  }
  items.push_back(heap.tuple("nock", 4));
  const Noun revision = heap.tuple("fief", "live", "~." FIEF_VERSION, 0);
  return arvo_ovum(heap, heap.tuple("wyrd", heap.tuple(nonce, revision), heap.list(items)));
}

Noun fake_ship_ovum(Heap& heap, Noun ship) {
  const Noun is_lite = Noun::loobean(false);
  return heap.tuple(heap.tuple("d", "term", "1", 0), "boot", is_lite, "fake", ship);
}

Noun with_cache_hint(Heap& heap, Noun first_event, Noun cache) {
  return heap.tuple(11, heap.tuple("cash", 1, cache), first_event);
}

std::optional<CachedEvent> split_cache_hint(Noun first_event) {
  const Formula hint(first_event);
  if (hint.kind != Formula::Kind::hint || !hint.tag.is("cash"_tas)) return std::nullopt;
  const std::optional<Noun> cache = constant_product(hint.first);
  if (!cache) return std::nullopt;
  return CachedEvent{*cache, hint.second};
}

}  // namespace fief
