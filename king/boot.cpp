#include "king/boot.hpp"

#include <unistd.h>

#include <array>
#include <vector>

#include "common/aura.hpp"
#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/mug.hpp"
#include "king/http/download.hpp"
#include "king/starter_pill.hpp"

namespace fief {
namespace {

struct Pill {
  std::vector<Noun> boot;  // Bare nouns for the lifecycle formula.
  std::vector<Noun> kernel;
  std::vector<Noun> user;
};

Pill read_pill(Heap& heap, std::string_view bytes, const std::string& name) {
  const auto pill = try_cue(heap, bytes);
  if (!pill) throw Error(name + " is not a pill, or is damaged: it does not hold a jammed noun");
  Noun tag, body, title, boot, kernel, user;
  unpack(*pill, tag, body);
  if (tag.is("ivory"_tas))
    throw Error(name + " is an ivory pill; a ship needs a brass or solid one");
  // The rest of a %cash pill is a cache, which only saves time.
  if (tag.is("cash"_tas) && body.is_cell()) body = body.head();
  if ((tag.is("pill"_tas) || tag.is("cash"_tas)) && unpack(body, title, boot, kernel, user)) {
    const std::array lists{to_items(boot), to_items(kernel), to_items(user)};
    if (lists[0] && lists[1] && lists[2] && !lists[0]->empty()) {
      return {*lists[0], *lists[1], *lists[2]};
    }
  }
  throw Error(name + " is not a pill: its noun is not [%pill name boot kernel user]");
}

Pill read_pill(Heap& heap, const BootOptions& options) {
  if (!options.has_pill()) return read_pill(heap, starter_pill(), "the starter pill");
  if (options.pill_file.empty())
    return read_pill(heap, download(options.pill_url), options.pill_url);
  return read_pill(heap, read_file(options.pill_file), options.pill_file);
}

}  // namespace

void BootOptions::declare(Arguments& arguments) {
  arguments.option("-B,--bootstrap", "FILE", &pill_file, "Boot this brass or solid pill");
  arguments.option("-u,--bootstrap-url", "URL", &pill_url, "Download the pill to boot");
}

Batch boot_sequence(Heap& heap, const BootOptions& options, Noun ship, bool is_verbose) {
  const Pill parts = read_pill(heap, options);
  std::vector<Noun> ova{version_ovum(heap), arvo_ovum(heap, heap.tuple("whom"_tas, ship)),
                        entropy_ovum(heap), verbosity_ovum(heap, is_verbose)};
  ova.insert(ova.end(), parts.kernel.begin(), parts.kernel.end());
  const Noun is_lite = Noun::loobean(false);
  ova.push_back(heap.tuple(heap.tuple("d", "term", "1", 0), "boot", is_lite, "fake", ship));
  ova.insert(ova.end(), parts.user.begin(), parts.user.end());

  Batch batch;
  const auto add = [&](Noun event) { batch.add(0, jam(heap.tuple("work"_tas, 0, event))); };
  for (const Noun item : parts.boot) add(item);
  Date now = to_date(std::chrono::system_clock::now());
  for (const Noun ovum : ova) {
    add(heap.cell(date_atom(heap, now), ovum));
    now += date_tick;
  }
  return batch;
}

std::string instance_knot() {
  return format_uv(mug_word(std::chrono::system_clock::now().time_since_epoch().count()));
}

Noun arvo_ovum(Heap& heap, Noun card) { return heap.cell(heap.tuple(0, "arvo"_tas, 0), card); }

// Kelvins count down, and a kernel accepts any that are at most its own. So this list, the newest,
// suits every older kernel too.
Noun version_ovum(Heap& heap) {
  const Noun kelvins =
      heap.tuple(heap.tuple("zuse", 408), heap.tuple("lull", 320), heap.tuple("arvo", 234),
                 heap.tuple("hoon", 135), heap.tuple("nock", 4), 0);
  const Noun revision = heap.tuple("fief", "live", "~." FIEF_VERSION, 0);
  return arvo_ovum(heap, heap.tuple("wyrd", heap.tuple(instance_knot(), revision), kelvins));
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
