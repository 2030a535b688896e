// Atoms as Hoon writes them: numbers, ship names and dates.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/heap.hpp"

namespace fief {

// @ud, as `1.000.000`.
std::string format_ud(uint64_t value);
// @uv, as `0v1.abcde`.
std::string format_uv(uint64_t value);

// Hoon's +fein and +fynd, which keep a planet's name from showing its sponsor. Both leave an atom
// of more than 64 bits as it is.
uint64_t scramble_ship(uint64_t ship);
uint64_t unscramble_ship(uint64_t scrambled);

// @p, as `~sampel-palnet`. `ship` is any atom.
std::string format_ship(Noun ship);
// The `~` is optional. Nothing unless the name is the one that `format_ship` would give.
std::optional<Noun> parse_ship(Heap& heap, std::string_view name);

using Time = std::chrono::system_clock::time_point;

// @da: seconds in the high 64 bits and their fraction in the low 64. Like Vere's clock, this one
// ticks 65,536 times a second.
using Date = unsigned __int128;
constexpr Date date_tick = Date{1} << 48;

Date to_date(Time time);
// Rounds up, so that a timer is never early. Dates that a Time cannot hold become its limits.
Time to_time(Date date);

Noun date_atom(Heap& heap, Date date);
// Nothing for a cell, or an atom of more than 128 bits.
std::optional<Date> to_date(Noun noun);

}  // namespace fief
