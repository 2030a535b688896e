// Pills: the jammed nouns that a ship, or a kernel for `eval`, starts from.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/heap.hpp"

namespace fief {

// Its nouns are not rooted.
struct Pill {
  // Throws an Error that gives `file_name` if the bytes are no pill.
  static Pill read(Heap& heap, std::string_view bytes, const std::string& file_name);

  // [%pill name boot kernel user], or [%cash [name boot kernel user] cache] if it has a cache.
  Noun to_noun(Heap& heap) const;
  // The formula for the Hoon compiler, if this pill builds its kernel from source.
  [[nodiscard]] std::optional<Noun> compiler() const;

  bool is_ivory = false;  // Then it has only `boot`.
  Noun name;
  std::vector<Noun> boot;    // Bare nouns for the lifecycle formula.
  std::vector<Noun> kernel;  // Ova that come before the ship's %boot card.
  std::vector<Noun> user;    // Ova that come after it.
  Noun cache;                // list([[subject formula] product]), for the persistent memo cache.
};

// The path of the ivory pill in the cache folder. If it is not there, throws an Error that says
// what needs it, and which flag names another.
std::string default_ivory(std::string_view use, std::string_view flag);

// A desk that a pill commits.
struct PillDesk {
  std::string name;
  std::vector<Noun> files;  // [path content]
};

// Nothing unless the ovum is a %park.
std::optional<PillDesk> parked_desk(Noun ovum);

// The versions of a kernel's layers, from the outermost. Kelvins count down.
struct Kelvins {
  static constexpr std::array<std::string_view, 4> names{"zuse", "lull", "arvo", "hoon"};

  [[nodiscard]] uint64_t hoon() const { return numbers[3]; }
  // "zuse 409, lull 321, arvo 235, hoon 136"
  [[nodiscard]] std::string text() const;

  std::array<uint64_t, 4> numbers;
};

inline constexpr Kelvins newest_kelvins{{408, 320, 234, 135}};

// Read from the text of the sources in the %base desk that one of these commits, if any does.
std::optional<Kelvins> kelvins_of(std::span<const Noun> ova);

// Ova for Arvo itself.
Noun arvo_ovum(Heap& heap, Noun card);
// %wyrd: tells the kernel what its runtime can run.
Noun kelvins_ovum(Heap& heap, std::string_view nonce, const Kelvins& kelvins);
// The %boot card of a fake ship.
Noun fake_ship_ovum(Heap& heap, Noun ship);

// A pill's cache goes into the log as a hint around the first event, which is a formula. So every
// replay has it, and any other runtime ignores it.
Noun with_cache_hint(Heap& heap, Noun first_event, Noun cache);
// Nothing if the event has no such hint.
struct CachedEvent {
  Noun cache;
  Noun event;
};
std::optional<CachedEvent> split_cache_hint(Noun first_event);

}  // namespace fief
