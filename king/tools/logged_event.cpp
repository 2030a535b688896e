#include "king/tools/logged_event.hpp"

#include <fmt/core.h>

#include <ctime>

#include "common/error.hpp"
#include "common/jam.hpp"
#include "king/tools/abridge.hpp"
#include "king/tools/json.hpp"

namespace fief {
namespace {

constexpr size_t max_tag_bytes = 64;

std::string time_text(Time time) {
  const std::time_t whole = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  char text[32];
  std::strftime(text, sizeof text, "%FT%T", gmtime_r(&whole, &parts));
  return fmt::format("{}.{:03}Z", text,
                     time.time_since_epoch() / std::chrono::milliseconds(1) % 1000);
}

}  // namespace

LoggedEvent::LoggedEvent(Heap& heap, const Record& record)
    : number(record.event), mug(record.mug), size(record.writ.size()) {
  const Noun job = event_of(heap, record);
  Noun date;
  if (unpack(job, date, wire, card, data) && date.is_big() && to_date(date)) {
    time = to_time(*to_date(date));
  } else {
    wire = card = Noun();
    data = job;
  }
}

bool LoggedEvent::is_under(const std::string& wire_prefix) const {
  return time && (wire_text(wire, wire_prefix.size() + 1) + "/").starts_with(wire_prefix + "/");
}

std::string LoggedEvent::title() const {
  const auto text = [](std::optional<Noun> knot) {
    return knot_text(knot.value_or(Noun()), max_tag_bytes);
  };
  return fmt::format("/{}/{} %{}", text(slot(wire, 2)), text(slot(wire, 6)), text(card));
}

std::string LoggedEvent::to_line(size_t width) const {
  const std::string text = abridge(data, width).text;
  if (!time) return fmt::format("{}  boot  {}\n", number, text);
  return fmt::format("{}  {}  {}  %{} {}\n", number, time_text(*time), wire_text(wire, width),
                     knot_text(card, max_tag_bytes), text);
}

std::string LoggedEvent::to_json(size_t width) const {
  const Abridged text = abridge(data, width);
  const auto unless_bare = [this](const std::string& part) {
    return time ? json_string(part) : "null";
  };
  return fmt::format(
      R"({{"event":{},"time":{},"wire":{},"card":{},"data":{},"whole":{},"bytes":{},"mug":{}}})"
      "\n",
      number, unless_bare(time_text(time.value_or(Time()))), unless_bare(wire_text(wire, width)),
      unless_bare(knot_text(card, max_tag_bytes)), json_string(text.text), text.is_whole, size,
      mug);
}

}  // namespace fief
