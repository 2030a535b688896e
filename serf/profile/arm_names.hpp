// Names for the arms of Hoon's library, most of which has no %spot hints.
//
// A core's type keeps the syntax of its arms by name, and the names alone decide where each arm is
// in the battery. A core that an arm builds has no type at hand, but its syntax is in that arm's,
// and its battery is the constant in that arm's formula that has the same shape.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <unordered_map>

#include "common/noun.hpp"

namespace fief {

// By the mug of a formula: the arms that have it, such as `+mint:ut`.
using ArmNames = std::unordered_map<uint32_t, std::set<std::string>>;

// Fills in those keys that are arms of the cores in `vase`, or gates and loops within such arms.
// `vase` may be any noun.
void find_arm_names(Noun vase, ArmNames& names);

}  // namespace fief
