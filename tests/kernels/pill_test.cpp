// `king pill`. arvo_test.cpp boots what it makes.
#include "tests/kernels/support.hpp"

namespace fief::test {
namespace {

void check_refusal(const Words& arguments, std::string_view cause) {
  const Exit exit = run_king(arguments);
  INFO(exit.errors);
  CHECK(exit.status == 1);
  CHECK(contains(exit.errors, cause));
}

TEST_CASE("a pill is described without running any of it") {
  const TempDir folder;
  // Its only boot event crashes.
  const fs::path pill = write_jam(folder.path() / "pill",
                                  "[%cash [%test [[0 0] ~] ~ [/c/sync %park %apps [0 ~ [/a/txt 0 "
                                  "%txt ~] ~ ~] ~ ~] ~] [[1 2] 3] ~]");
  const std::string text = king_says({"pill", pill});
  for (const char* line : {"kind: test\n", "events: 1 boot, 0 kernel, 1 user\n",
                           "desk: %apps, 1 file\n", "cache: 1 entry\n"}) {
    CHECK_MESSAGE(contains(text, line), text);
  }
  check_refusal({"pill", write_jam(pill, "[%pill %test 5 ~ ~]")}, "is not a pill");
  check_refusal({"pill", write_text(pill, "")}, "is not a pill");

  const auto brass = cached_input("brass-417.pill");
  if (brass) CHECK(contains(king_says({"pill", *brass}), "zuse 417, lull 328, arvo 240, hoon 140"));
}

TEST_CASE("a folder that cannot make a pill is refused, and nothing is written") {
  const TempDir folder;
  const fs::path source = folder.path() / "arvo";
  const fs::path output = folder.path() / "out.pill";
  const Words make{"pill", source, "-o", output, "-B", source_path("pills/starter.pill")};
  check_refusal(make, "cannot read");
  fs::create_directory(source);
  check_refusal({"pill", source}, "-o FILE");
  check_refusal(make, "has no sys.kelvin");
  write_text(source / "sys.kelvin", "[%zuse 409]\n");
  check_refusal(make, "has no mar/kelvin.hoon");
  write_text(source / "mar/kelvin.hoon", "");
  check_refusal(make, "has no sys/hoon.hoon");
  for (const std::string name : {"hoon", "arvo", "lull", "zuse"})
    write_text(source / "sys" / (name + ".hoon"), "(add 2");
  fs::create_symlink("../base-dev/gone.hoon", source / "gone.hoon");
  check_refusal(make, "which is missing");
  fs::remove(source / "gone.hoon");
  write_text(source / "picture.png", "");
  check_refusal(make, "picture.png: the desk has no mar/png.hoon");
  check_refusal(make, "getting a compiler from the older pill failed");
  check_refusal({"pill", source, "-o", output, "--desk", "base=" + source.string()}, "two desks");
  check_refusal({"pill", source, "-o", output, "--desk", "No=" + source.string()},
                "not a desk's name");

  if (const auto ivory = cached_input("ivory-140.pill")) {
    check_refusal({"pill", source, "-o", output, "-B", *ivory}, "{1 7}\nsyntax error");
  }
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("an ivory pill is made from source, across four kelvins of Hoon") {
  const auto older = cached_input("brass-417.pill");
  const auto source = cached_input("arvo-409");
  if (!older || !source) return;
  const TempDir folder;
  const fs::path ivory = folder.path() / "ivory.pill";
  const std::string report = king_says({"pill", *source, "--ivory", "-B", *older, "-o", ivory});
  CHECK(contains(report, "pass 1: mug 589628274"));
  CHECK(contains(report, "pass 2: mug 2068652767"));
  const Exit exit = run({king_program(), {"eval", "-J", ivory}},
                        "[`@ud`hoon-version `@ud`zuse (hex-to-num:ethereum '0x10') (sponsor:dawn "
                        "~zod *point:azimuth)]");
  CHECK(exit.output == "[136 409 16 [%.y p=~zod]]\n");
}

TEST_CASE("+star takes linear time on nested input") {
  if (!cached_input("ivory-140.pill")) return;
  const std::string hoon = fmt::format(
      "=<  (scan \"{}{}\" nest)\n"
      "|%  ++  nest  (knee *@ |.((cook |=(a=(list @) +((roll a add))) (ifix [pal par] (star "
      "nest)))))  --",
      std::string(100, '('), std::string(100, ')'));
  CHECK(run({king_program(), {"eval"}}, hoon).output == "100\n");
}

TEST_CASE("eval -jn and eval -cn give Vere's bytes") {
  const auto vere = cached_input("vere-4.6");
  if (!vere || !cached_input("ivory-140.pill")) return;
  for (const std::string hoon :
       {"[0 %fyrd %base %code %noun %noun ~]\n",
        "[%a %b-c 'A b' 255 256 4.294.967.296 'abcdefghijklm' '\\0a' 0x61.0062 \"xy\" /a/b ~nec]\n",
        "[0v1.abcde ~2020.1.1 -5 .1.5 (turn (gulf 1 70) bex)]\n"}) {
    const std::string frame = run({*vere, {"eval", "-jn"}}, hoon).output;
    REQUIRE_FALSE(frame.empty());
    CHECK(run({king_program(), {"eval", "-jn"}}, hoon).output == frame);
    CHECK(run({king_program(), {"eval", "-cn"}}, frame).output ==
          run({*vere, {"eval", "-cn"}}, frame).output);
  }
}

}  // namespace
}  // namespace fief::test
