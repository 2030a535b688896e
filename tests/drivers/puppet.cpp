#include "tests/drivers/puppet.hpp"

#include <fmt/core.h>

#include "common/noun_text.hpp"
#include "king/client.hpp"

namespace fief::test {

void Puppet::boot(Words flags, const std::string& ship) {
  flags.insert(flags.end(),
               {"-F", ship, "-B", source_path("tests/drivers/puppet.pill"), "-c", pier});
  launch(flags);
}

void Puppet::order(std::string_view card) {
  REQUIRE(client->ask(fmt::format("[0 %ovum %$ /puppet {}]", card)) == "[0 %news %done]");
}

void Puppet::emit(std::string_view wire, std::string_view card) {
  order(fmt::format("%emit [{} {}] ~", wire, card));
}

std::vector<Noun> Puppet::heard(std::string_view tag) {
  const Noun reply = ask_ship(heap, pier, heap.tuple("peek", "heard", tag));
  return to_items(slot(reply, 15).value()).value();
}

std::vector<Noun> Puppet::take(std::string_view tag, size_t count) {
  std::vector<Noun> events;
  wait_until([&] { return (events = heard(tag)).size() >= count; });
  REQUIRE(events.size() == count);
  order("%forget ~");
  return events;
}

std::string Puppet::take(std::string_view tag) { return untyped_text(take(tag, 1)[0]); }

std::string Puppet::text(std::string_view noun) { return untyped_text(parse_noun(heap, noun)); }

}  // namespace fief::test
