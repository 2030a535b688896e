// An event of the log, taken apart to be filtered and shown.
#pragma once

#include <optional>
#include <string>

#include "common/aura.hpp"
#include "king/segment.hpp"

namespace fief {

// Its nouns are in the heap, and last until that collects.
struct LoggedEvent {
  LoggedEvent(Heap& heap, const Record& record);

  // Whether the wire is this one, or goes on from it. Neither ends in a slash.
  [[nodiscard]] bool is_under(const std::string& wire_prefix) const;
  // The vane, the next knot of the wire, and the card: "/e/http-server %request".
  [[nodiscard]] std::string title() const;
  // `width` bounds the text of the card's data, and of the wire.
  [[nodiscard]] std::string to_line(size_t width) const;
  [[nodiscard]] std::string to_json(size_t width) const;

  uint64_t number;
  uint32_t mug;
  size_t size;
  // The first events of a boot are bare nouns, with only `data`.
  std::optional<Time> time;
  Noun wire;
  Noun card;  // The tag.
  Noun data;
};

}  // namespace fief
