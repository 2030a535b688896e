// Profiles, traces and metrics of a real ship.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tests/tools/commands.hpp"

namespace fief::test {
namespace {

using Json = nlohmann::json;

double metric(const std::string& text, const std::string& name) {
  const size_t start = text.find("\nfief_" + name + " ");
  REQUIRE_MESSAGE(start != std::string::npos, name);
  return std::stod(text.substr(text.find(' ', start)));
}

// The processor time in a speedscope file, whose parts must agree.
uint64_t sampled_time(const std::filesystem::path& path) {
  const Json file = Json::parse(read_file(path));
  const Json& profile = file["profiles"][0];
  REQUIRE(profile["samples"].size() == profile["weights"].size());
  for (const Json& stack : profile["samples"]) {
    for (const Json& frame : stack) REQUIRE(frame < file["shared"]["frames"].size());
  }
  uint64_t total = 0;
  for (const Json& weight : profile["weights"]) total += weight.get<uint64_t>();
  CHECK(profile["endValue"] == total);
  return total;
}

TEST_CASE_FIXTURE(PierFixture, "the profiler is switched on and off, and sees short events") {
  create();
  const std::string file = folder.path() / "flames.json";
  check_failure(run_king({"profile", pier, "--stop", "-o", file}), "no profile was running");
  king_output({"profile", pier, "--start", "--rate", "10.000"});
  check_failure(run_king({"profile", pier, "--start"}), "is being profiled");
  check_failure(run_king({"profile", pier, "--stop", "-o", "/nowhere/x.json"}), "cannot write");
  check_failure(run_king({"profile", pier, "--stop", "-o", "x.svg"}), "cannot tell the format");
  for (int key = 0; key < 300; ++key) put(fmt::format("key-{}", key), "1");
  CHECK(has(king_output({"profile", pier, "--stop", "-o", file}), "own   total  arm"));
  CHECK(sampled_time(file) > 0);
  CHECK(client->ask("[0 %profile %stop ~]") == "[0 %profile 0]");

  const auto said = folder.path() / "said";
  Process command(
      shell(R"(exec "$0" profile "$1" -o "$2" 2>"$3")", {king_program(), pier, file, said}));
  wait_until([&] { return exists(said) && has(read_file(said), "Ctrl-C"); });
  kill(command.id(), SIGINT);
  CHECK(command.finish().status == 0);
  CHECK(sampled_time(file) == 0);
}

TEST_CASE_FIXTURE(PierFixture, "a profile of Arvo names arms, lines and jets") {
  const auto pill = cached_input("brass-417.pill");
  if (!pill) return;
  launch({"-F", "zod", "-B", *pill, "-c", pier});
  const std::string file = folder.path() / "flames.folded";
  king_output({"profile", pier, "--start", "--rate", "5000"});
  king_output({"dojo", pier, "(mug q:(slap !>(..zuse) (ream .^(@t %cx %/sys/lull/hoon))))"});
  king_output({"dojo", pier, "(met 3 (pow 3 10.000.000))"});
  king_output({"profile", pier, "--stop", "-o", file});
  const std::string stacks = read_file(file);
  for (const char* frame : {";+mint:ut;", ";+dext:nest:ut", " dojo.hoon;", "/pow "}) {
    CHECK_MESSAGE(has(stacks, frame), std::string(frame));
  }

  // A generator is named from its file. It is run in a clone, which must have the mounted desk.
  king_output({"dojo", pier, "|mount %base"});
  wait_until([&] { return exists(pier / ".fief/mounts/base.jam"); });
  stop();
  king_output({"clone", pier, pier.string() + "-clone"});
  pier += "-clone";
  restart();
  write_file_durably(pier / "base/gen/slow.hoon", R"(:-  %say
|=  *
:-  %noun
=<  (spin 20.000.000)
|%
++  spin
  |=  n=@
  ?:(=(0 n) n $(n (dec n)))
--
)");
  king_output({"dojo", pier, "|commit %base"});
  king_output({"profile", pier, "--start"});
  king_output({"dojo", pier, "+slow"});
  const std::string summary = king_output({"profile", pier, "--stop", "-o", file});
  CHECK(has(summary, "%  +spin  gen/slow.hoon:6\n"));
  CHECK(has(summary, "%  gen/slow.hoon:8\n"));
}

TEST_CASE_FIXTURE(PierFixture, "-j and -P leave a trace and a profile") {
  create({"-j", "-P"});
  put("key", "1");
  get("key");
  const auto trace = pier / ".urb/put/trace/0.json";
  wait_until([&] { return exists(trace) && has(read_file(trace), "/$/store %put"); });
  CHECK(stop().status == 0);
  sampled_time(pier / ".urb/put/profile/0.json");

  std::map<int, int64_t> track_ends;
  Words names;
  const Json file = Json::parse(read_file(trace));
  for (const Json& slice : file["traceEvents"]) {
    if (slice["ph"] != "X") continue;
    names.push_back(slice["name"]);
    CHECK(slice["dur"] > 0);
    CHECK(slice["ts"] >= track_ends[slice["tid"]]);
    track_ends[slice["tid"]] = slice["ts"].get<int64_t>() + slice["dur"].get<int64_t>();
  }
  const Words wanted{"/$/store %put", "commit", "peek"};
  CHECK(std::search(names.begin(), names.end(), wanted.begin(), wanted.end()) != names.end());
}

TEST_CASE_FIXTURE(PierFixture, "metrics count events, failures and restarts") {
  create();
  const std::string before = king_output({"metrics", pier});
  put("a", "1");
  put("b", "2");
  client->ask("[0 %ovum %$ /store %nonsense ~]");
  kill(serf_id(), SIGKILL);
  CHECK(get("a") == "1");
  const std::string after = king_output({"metrics", pier});
  const auto growth = [&](const char* name) { return metric(after, name) - metric(before, name); };
  CHECK(growth("events_total") == 2);
  CHECK(growth("last_event") == 2);
  CHECK(growth("failed_events_total") == 1);
  CHECK(growth("event_latency_seconds_bucket{le=\"+Inf\"}") == 3);
  CHECK(growth("peek_latency_seconds_count") == 1);
  CHECK(growth("commit_seconds_sum") > 0);
  CHECK(growth("serf_restarts_total") == 1);
  CHECK(metric(after, "heap_bytes") > 0);
  CHECK(metric(after, "log_bytes") > 0);
  CHECK(king_output({"health", pier}).starts_with("ok: live at event"));
  stop();
  check_failure(run_king({"health", pier}), "no ship is running");
}

TEST_CASE_FIXTURE(PierFixture, "metrics are on a port only when a flag asks") {
  create();
  CHECK(!has(stop().errors, "metrics:"));
  restart({"--metrics-port", "0"});
  const std::string said = read_file(fmt::format("/proc/{}/fd/2", king->id()));
  const std::string_view notice = "metrics: on 127.0.0.1 port ";
  REQUIRE(has(said, notice));
  const int port = std::stoi(said.substr(said.find(notice) + notice.size()));
  const auto fetch = [&](const std::string& request) {
    return output_of(
        shell(R"(exec 3<>"/dev/tcp/127.0.0.1/$0"; printf '%s HTTP/1.0\r\n\r\n' "$1" >&3; cat <&3)",
              {std::to_string(port), request}));
  };
  CHECK(metric(fetch("GET /metrics"), "healthy") == 1);
  CHECK(has(fetch("GET /health"), "\r\n\r\nok: live"));
  CHECK(has(fetch("GET /"), " 404 "));
  CHECK(has(fetch("DELETE /metrics"), " 405 "));
}

}  // namespace
}  // namespace fief::test
