// The expected texts are what Hoon's +scot and +wash give.
#include <doctest/doctest.h>

#include <random>

#include "common/aura.hpp"
#include "common/equal.hpp"
#include "common/noun_text.hpp"
#include "common/tank.hpp"

namespace fief {
namespace {

using Lines = std::vector<std::string>;

TEST_CASE("numbers are printed in groups") {
  CHECK(format_ud(0) == "0");
  CHECK(format_ud(999) == "999");
  CHECK(format_ud(1000001) == "1.000.001");
  CHECK(format_uv(0) == "0v0");
  CHECK(format_uv(UINT64_MAX) == "0vfvv.vvvvv.vvvvv");
}

TEST_CASE("ships of every rank have their names") {
  Heap heap;
  const std::pair<const char*, const char*> ships[]{
      {"0", "~zod"},
      {"255", "~fes"},
      {"256", "~marzod"},
      {"65535", "~fipfes"},
      {"65536", "~dapnep-ronmyl"},
      {"0xffff.ffff", "~dostec-risfen"},
      {"0x1.0000.0000", "~doznec-dozzod-dozzod"},
      {"0x1.0001.0000", "~doznec-dapnep-ronmyl"},
      {"0x1.0000.0000.0001.0000", "~doznec--dozzod-dozzod-doznec-dozzod"},
  };
  for (const auto& [number, name] : ships) {
    const Noun ship = parse_noun(heap, number);
    CHECK(format_ship(ship) == name);
    CHECK(equal(parse_ship(heap, name).value(), ship));
    CHECK(equal(parse_ship(heap, name + 1).value(), ship));
  }
  for (const char* name : {"", "~", "zo", "Zod", "mar", "dozzod", "mar-zod", "dapnepronmyl", "zod-",
                           "dapnep--ronmyl", "dozzod-marzod", "~~zod"}) {
    CHECK_FALSE_MESSAGE(parse_ship(heap, name), name);
  }
}

TEST_CASE("any ship's name reads back") {
  Heap heap;
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000; ++i) {
    const uint64_t ship = random() >> (i % 64);
    REQUIRE(to_u64(parse_ship(heap, format_ship(heap.atom(ship))).value()) == ship);
  }
}

TEST_CASE("a timer set for a date is never early") {
  using namespace std::chrono_literals;
  Heap heap;
  const Date y2k = Date{0x8000000d070b5100} << 64;
  CHECK((to_date(Time{946684800s}) == y2k));
  CHECK((to_date(Time{946684800500ms}) == y2k + (Date{1} << 63)));
  CHECK((to_date(date_atom(heap, y2k + 1)) == y2k + 1));
  CHECK_FALSE(to_date(heap.cord("seventeen bytes !")).has_value());

  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    const Date date = y2k + random();
    REQUIRE((to_date(to_time(date)) - date < date_tick));
  }
  CHECK((to_time(0) == Time{}));
  CHECK((to_time(~Date{0}) == Time::max()));
}

TEST_CASE("a group that does not fit takes a line for each item") {
  Heap heap;
  const Noun rose = parse_noun(heap, R"([%rose [" " "[" "]"] ~['one' [%leaf "two"] 'three']])");
  CHECK(layout_tank(rose, 15) == Lines{"[one two three]"});
  CHECK(layout_tank(rose, 14) == Lines{"[ one", "  two", "  three", "]"});
  const Noun palm = parse_noun(heap, R"([%palm ["." "-" "<" ">"] ~['one' 'two' 'three']])");
  CHECK(layout_tank(palm) == Lines{"-<one.two.three>"});
  CHECK(layout_tank(palm, 12) == Lines{"-   one", "  two", "three"});
  CHECK(layout_tang(heap.tuple("inner", "outer", 0)) == Lines{"outer", "inner"});
}

TEST_CASE("any noun can be laid out as a tank") {
  Heap heap;
  CHECK(layout_tank(heap.tuple("rose", 1)) == Lines{"<bad tank>"});
  CHECK(layout_tank(heap.tuple("leaf", 'a', heap.tuple(1, 2), 300, 7)) == Lines{"a??"});

  const Noun style = parse_noun(heap, R"([" " "[" "]"])");
  Noun deep;
  for (int i = 0; i < 100000; ++i) deep = heap.tuple("rose", style, deep, 0);
  CHECK(layout_tank(deep).size() < 3000);
  CHECK(layout_tank(deep, 0).size() < 3000);
  Noun vast;
  for (int i = 0; i < 200; ++i) vast = heap.tuple("rose", style, vast, vast, 0);
  CHECK(layout_tank(vast).size() < 3000000);
}

}  // namespace
}  // namespace fief
