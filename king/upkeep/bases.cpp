#include "king/upkeep/bases.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/error.hpp"
#include "common/jam.hpp"
#include "king/replica.hpp"

namespace fief {
namespace {

bool has_sound_base(const History& history, uint64_t event) {
  if (!std::ranges::binary_search(history.bases(), event)) return false;
  try {
    verify_base(history.directory(), event);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void make_base(const PierFolder& pier, uint64_t event, const std::stop_token& stop) {
  const Scratch source(pier);
  SerfOptions writer = source.serf_sharing_snapshot();
  const History history(pier.log_directory());
  if (has_sound_base(history, event)) return;

  writer.last_event = event;
  std::optional<Replica> replica(std::in_place, history, writer, stop);
  const Rock rock = replica->cram();
  const std::string registrations = jam(replica->quiz("cold"_tas));
  replica.reset();

  const Scratch target(pier);
  SerfOptions reader = target.empty_serf();
  reader.last_event = event;
  reader.rock = rock;
  replica.emplace(history, reader, stop);
  if (jam(replica->quiz("cold"_tas)) != registrations) {
    throw Error(fmt::format("the rock of event {} did not keep the jet registrations", event));
  }
  record_base(history.directory(), rock);
}

}  // namespace fief
