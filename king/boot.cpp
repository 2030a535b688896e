#include "king/boot.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "common/aura.hpp"
#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/mug.hpp"
#include "king/clay/scan.hpp"
#include "king/http/download.hpp"
#include "king/serf_process.hpp"
#include "king/starter_pill.hpp"

namespace fief {
namespace {

// Where Vere 4.6, whose kelvins we share, looks for a prop by its name.
constexpr std::string_view props_url = "https://bootstrap.urbit.org/props/4.6/";

// What a serf can run, by the least Hoon kelvin that it claims in %ripe.
constexpr std::array<Kelvins, 5> known_kelvins{{
    {{416, 327, 240, 140}},
    {{412, 323, 237, 139}},
    {{410, 322, 236, 137}},  // Also for a claim of 138, which is what Vere 3.5 says.
    {{409, 321, 235, 136}},
    newest_kelvins,
}};

const Kelvins& kelvins_for(uint64_t serf_hoon) {
  for (const Kelvins& kelvins : known_kelvins) {
    if (kelvins.hoon() <= serf_hoon) return kelvins;
  }
  return newest_kelvins;
}

std::string pill_name(const BootOptions& options) {
  if (!options.has_pill()) return "the starter pill";
  return options.pill_file.empty() ? options.pill_url : options.pill_file;
}

Pill read_pill(Heap& heap, const BootOptions& options) {
  const std::string name = pill_name(options);
  if (!options.has_pill()) return Pill::read(heap, starter_pill(), name);
  Pill pill = Pill::read(heap, options.pill_file.empty() ? download(name) : read_file(name), name);
  if (pill.is_ivory) throw Error(name + " is an ivory pill; a ship needs a brass or solid one");
  return pill;
}

// Starts a serf on an empty directory, only to hear its %ripe. One that does not get that far is
// reported when it is started in earnest.
uint64_t ask_hoon_kelvin(Heap& heap, const std::string& serf) {
  const auto folder = create_unique_directory(std::filesystem::temp_directory_path() / "fief-");
  const auto remove = [](const std::filesystem::path* path) { try_remove_tree(*path); };
  const std::unique_ptr<const std::filesystem::path, decltype(remove)> remover(&folder);
  uint64_t kelvin = newest_kelvins.hoon();
  Loop loop;
  const auto on_plea = [&](std::string_view jammed) {
    Noun tag, versions, state;
    if (!unpack(try_cue(heap, jammed).value_or(Noun()), tag, versions, state) ||
        !tag.is("ripe"_tas))
      return;
    if (const std::optional<Noun> hoon = slot(versions, 6)) kelvin = to_u64(*hoon).value_or(kelvin);
    loop.stop();
  };
  Timer patience(loop, [&] { loop.stop(); });
  patience.start(std::chrono::seconds(10));
  const SerfProcess process(loop, serf, {.directory = folder / "serf"},
                            {on_plea, [](std::string_view) {}});
  loop.run([&] {
    if (process.exit()) loop.stop();
  });
  return kelvin;
}

void replace_base(Heap& heap, Pill& pill, const BootOptions& options) {
  const auto commit = std::ranges::find_if(pill.user, [](Noun ovum) {
    Noun wire, tag, desk, rest;
    return unpack(ovum, wire, tag, desk, rest) &&
           (tag.is("into"_tas) || (tag.is("park"_tas) && desk.is("base"_tas)));
  });
  if (commit == pill.user.end())
    throw Error(pill_name(options) + " has no %base desk to replace; leave out -A");
  *commit = desk_ovum(heap, options.base_folder);
}

// Extra ova for the boot sequence.
struct Props {
  // A prop is the jam of [%prop name tier list(ovum)].
  void add(Heap& heap, std::string_view bytes, const std::string& source) {
    Noun tag, name, tier, list;
    unpack(try_cue(heap, bytes).value_or(Noun()), tag, name, tier, list);
    const std::optional<std::vector<Noun>> ova = to_items(list);
    if (!tag.is("prop"_tas) || !(tier.is("fore"_tas) || tier.is("hind"_tas)) || !ova) {
      throw Error(source + " is not a prop, which is the jam of [%prop name ?(%fore %hind) ova]");
    }
    std::ranges::copy(*ova, std::back_inserter(tier.is("fore"_tas) ? fore : hind));
  }

  std::vector<Noun> fore;  // Before the ship's %boot card.
  std::vector<Noun> hind;  // After the pill's last ovum.
};

Props read_props(Heap& heap, const BootOptions& options) {
  Props props;
  for (const std::string& file : options.prop_files) props.add(heap, read_file(file), file);
  std::vector<std::string> urls = options.prop_urls;
  for (const std::string& name : options.prop_names) {
    if (name.empty() || name.find_first_of("/?#% ") != std::string::npos) {
      throw Error(fmt::format("'{}' is not a prop's name; use --prop-file or --prop-url", name));
    }
    urls.push_back(fmt::format("{}{}.jam", props_url, name));
  }
  for (const std::string& url : urls) props.add(heap, download(url), url);
  return props;
}

}  // namespace

void BootOptions::declare(Arguments& arguments) {
  arguments.option("-B,--bootstrap", "FILE", &pill_file, "Boot this brass or solid pill");
  arguments.option("-u,--bootstrap-url", "URL", &pill_url, "Download the pill to boot");
  arguments.option("-A,--arvo", "DIR", &base_folder, "Fill %base from this folder, not the pill");
  arguments.option("--prop-file", "FILE", &prop_files, "Add a prop's events to the boot");
  arguments.option("--prop-url", "URL", &prop_urls, "The same, downloading the prop");
  arguments.option("--prop-name", "NAME", &prop_names, "The same, from bootstrap.urbit.org");
}

Batch boot_sequence(Heap& heap, const BootOptions& options, Noun ship, bool is_verbose,
                    const std::string& other_serf) {
  Pill pill = read_pill(heap, options);
  const uint64_t serf_hoon =
      other_serf.empty() ? newest_kelvins.hoon() : ask_hoon_kelvin(heap, other_serf);
  if (!options.base_folder.empty()) replace_base(heap, pill, options);
  const Props props = read_props(heap, options);
  const std::vector<Noun> runtime{version_ovum(heap, serf_hoon),
                                  arvo_ovum(heap, heap.tuple("whom"_tas, ship)), entropy_ovum(heap),
                                  verbosity_ovum(heap, is_verbose)};
  const std::vector<Noun> origin{fake_ship_ovum(heap, ship)};

  Batch batch;
  const auto add = [&](Noun event) { batch.add(0, jam(heap.tuple("work"_tas, 0, event))); };
  if (pill.cache.is_cell()) pill.boot[0] = with_cache_hint(heap, pill.boot[0], pill.cache);
  for (const Noun item : pill.boot) add(item);
  Date now = to_date(std::chrono::system_clock::now());
  for (const auto& ova : {runtime, pill.kernel, props.fore, origin, pill.user, props.hind}) {
    for (const Noun ovum : ova) {
      add(heap.cell(date_atom(heap, now), ovum));
      now += date_tick;
    }
  }
  return batch;
}

// Arvo would refuse too, but only after building itself, which without jets would never end.
void require_bootable(std::span<const Noun> events, uint64_t serf_hoon) {
  std::vector<Noun> ova;
  for (const Noun event : events) ova.push_back(slot(event, 3).value_or(Noun()));
  const std::optional<Kelvins> needed = kelvins_of(ova);
  const Kelvins& offered = kelvins_for(serf_hoon);
  if (!needed || std::ranges::equal(offered.numbers, needed->numbers, std::less_equal())) return;
  throw Error(fmt::format(
      "the kernel needs {}, but the serf runs only as far as {}; {}", needed->text(),
      offered.text(),
      offered.hoon() == newest_kelvins.hoon() ? "get a newer Fief" : "leave out --serf-bin"));
}

std::string instance_knot() {
  return format_uv(mug_word(std::chrono::system_clock::now().time_since_epoch().count()));
}

// A kernel accepts any kelvins that are at most its own, so the newest that the serf can run suit
// every older kernel too.
Noun version_ovum(Heap& heap, uint64_t serf_hoon) {
  return kelvins_ovum(heap, instance_knot(), kelvins_for(serf_hoon));
}

Noun entropy_ovum(Heap& heap) {
  std::array<uint64_t, 8> entropy{};
  if (getentropy(entropy.data(), sizeof entropy) != 0) throw_system_error("cannot get entropy");
  return arvo_ovum(heap, heap.tuple("wack", heap.atom(entropy)));
}

Noun verbosity_ovum(Heap& heap, bool is_verbose) {
  return arvo_ovum(heap, heap.tuple("verb", 0, Noun::loobean(!is_verbose)));
}

}  // namespace fief
