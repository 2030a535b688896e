// The command line, the control socket, timers and signals, on small kernels.
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>

#include "common/jam.hpp"
#include "tests/king/fixture.hpp"
#include "tests/serf/fixture.hpp"

namespace fief::test {
namespace {

namespace fs = std::filesystem;

// The fields of /proc/PID/stat that follow the name; empty if there is no such process.
std::string process_status(pid_t id) {
  try {
    const std::string status = read_file(fmt::format("/proc/{}/stat", id));
    return status.substr(status.rfind(')') + 2);
  } catch (const std::exception&) {
    return "";
  }
}

TEST_CASE_FIXTURE(Custom, "a pier that cannot be made gives one line, and leaves nothing") {
  const auto refuse = [this](Words arguments, std::string_view cause) {
    // Another test's ~zod may have the usual port, which would add a notice.
    arguments.insert(arguments.end(), {"-p", "0"});
    const Exit exit = run_king(arguments);
    check_failure(exit, cause);
    CHECK(std::ranges::count(exit.errors, '\n') == 1);
    fs::remove(folder.path() / "pill");
    CHECK(fs::is_empty(folder.path()));
  };
  refuse({"-F", "zod", "-B", folder.path() / "absent", "-c", pier}, "No such file");
  const Words damaged = pill("0");
  write_file_durably(damaged[3], read_file(source_path("pills/starter.pill")).substr(0, 999));
  refuse(damaged, "damaged");
  refuse(pill("[%pill %name ~ ~ ~]"), "not a pill");
  refuse(pill("[%ivory [1 0] ~]"), "ivory");
  refuse({"-F", "zod", "-c", pier}, "needs a pill");
  refuse({"-F", "nobody", "--starter", "-c", pier}, "not the name of a ship");
  refuse({"-w", "sampel-palnet", "-k", "key", "-c", pier}, "not supported yet");
  refuse({"-c", pier}, "not supported yet");
  refuse({"--starter", "-c", pier / "deeper"}, "No such file");
  refuse({"--starter", "-c", folder.path()}, "already exists");
  refuse({"--starter", "-c", pier, "--serf-bin", pier / "absent"}, "cannot start the serf");
  refuse({"--starter", "-c", pier, "-d", "--serf-bin", "/bin/false"}, "did not start");
  refuse({"--starter", "-c", pier, "--serf-bin", "/bin/echo"}, "does not speak the protocol");
  refuse({"--starter", "-c", pier, "--snap-time", "0"}, "--snap-time");
  refuse({"--starter", "-c", pier, "--loom", "64"}, "--loom must be at most 40");
  refuse({"--nonsense", pier}, "--nonsense");

  check_failure(run_king(pill("[%pill %crashes [[0 0] ~] ~ ~]")), "did not boot");
  check_failure(run_king(pill("[%pill %deaf [[1 0 0 0 0] ~] ~ ~]")), "%wyrd");
  CHECK(!fs::exists(pier));
}

TEST_CASE_FIXTURE(Custom, "a long boot shows progress, and Ctrl-C leaves no pier") {
  king.emplace(Command{king_program(), pill(fmt::format("[%pill 0 [{} ~] ~ ~]", endless_loop))});
  const std::string errors = fmt::format("/proc/{}/fd/2", king->id());
  wait_until([&] { return fs::exists(pier) && contains(read_file(errors), "boot: "); });
  check_failure(stop(SIGINT), "interrupted");
  CHECK(!fs::exists(pier));
}

TEST_CASE_FIXTURE(PierFixture, "a pier that is absent, Vere's, newer or locked is refused") {
  check_failure(run_briefly(), "no pier at");
  fs::create_directories(pier);
  check_failure(run_briefly(), "not a pier");
  fs::create_directories(pier / ".urb/log");
  check_failure(run_briefly(), "Vere's");
  CHECK(!fs::exists(pier / ".fief"));
  fs::remove_all(pier);
  create();
  check_failure(run_briefly(), fmt::format("locked: process {}", king->id()));
  put("a", "1");
  stop();
  write_file_durably(pier / ".fief/pier", "fief-pier 3\n");
  check_failure(run_briefly(), "format 3");
}

TEST_CASE_FIXTURE(PierFixture, "a daemon serves `send`, at a path of any length") {
  pier = folder.path() / (std::string(200, 'p') + " $x");
  king.emplace(
      Command{king_program(), {"--starter", "-dL", "--loom", "31", "-p", "1", "-c", pier}});
  REQUIRE(king->finish().status == 0);
  const auto send = [this](const std::string& request) {
    return run_king({"send", pier, request});
  };
  CHECK(send("[%ovum %$ /store %put %a 1.000]").output == "[%news %done]\n");
  CHECK(run({pier / ".run", {"send", pier, "-"}}, "[%peek 0 /store/a]\r\n").output ==
        "[%peek 0 %noun 1000]\n");
  const Exit bailed = run({king_program(), {"send", pier, "-"}}, "[%ovum %$ /store %nonsense ~]");
  CHECK((bailed.status == 1 && bailed.output.starts_with("[%bail")));
  CHECK(contains(bailed.errors, "starter: expected"));
  check_failure(send("[%nonsense ~]"), "tag-unknown");
  check_failure(send("[%peek"), "column");
  CHECK((fs::status(pier / ".urb/conn.sock").permissions() & fs::perms::all) ==
        (fs::perms::owner_read | fs::perms::owner_write));

  kill(std::stoi(read_file(pier / ".fief/lock")), SIGTERM);
  wait_until([this] { return fs::is_empty(pier / ".fief/lock"); });
  check_failure(send("[%peel /v]"), "no ship is running");
  CHECK(run({pier / ".run", {"-x"}}).status == 0);
}

TEST_CASE("every command has help, and the serf's commands are passed on") {
  for (const char* command : {"send", "nock", "eval", "-t"}) {
    const Exit exit = run_king({command, "--help"});
    CHECK((exit.status == 0 && contains(exit.output, "Usage")));
  }
  CHECK(run_king({"-R"}).output == "fief " FIEF_VERSION "\n");
  CHECK(run({king_program(), {"nock"}}, "[41 4 0 1]").output == "42\n");
}

TEST_CASE_FIXTURE(PierFixture, "the runtime answers for itself") {
  create({"-F", "marzod"});
  CHECK(client->ask("[0x1.0000.0000.0000.0001 %peel /who]") == "[0x10000000000000001 0 256]");
  CHECK(client->ask("[1 %peel /v]") == "[1 0 '" FIEF_VERSION "']");
  CHECK(client->ask("[2 %peel /port/none]") == "[2 0]");
  CHECK(contains(client->ask("[3 %peel /help]"), "[%info 0]"));
  CHECK(contains(client->ask("[4 %peel /info]"), "[%event 0 "));
  CHECK(client->ask("[5 %peel /mass]").starts_with("[5 %peel %quac "));
  CHECK(client->ask("[6 %peel /quic]").starts_with("[6 %peel %quic [%open "));
  put("a", "1");
  CHECK(client->ask("[7 %urth %pack]") == "[7 0]");
  CHECK(client->ask("[8 %urth %meld 0]") == "[8 0]");
  CHECK(client->ask("[9 %fyrd %base %hi %noun %noun 0]").starts_with("[9 %bail [%exit "));
  CHECK(get("a") == "1");
}

TEST_CASE_FIXTURE(PierFixture, "a malformed request is named, and closes only its connection") {
  create();
  using namespace std::string_literals;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"GET / HTTP/1.1\r\n", "0xffffffff %newt-decode"},
      {"\0\0\0\0\0"s, "0xffffffff %newt-decode"},
      {"\0\xff\xff\xff\xff"s, "0xffffffff %newt-decode"},
      {"\0\x09\0\0\0cut"s, "0xffffffff %newt-decode"},
      {"\0\x01\0\0\0\xff"s, "0xffffffff %cue-none"},
      {client->frame("7"), "0xfffffffe %jar-bad"},
      {client->frame("[[1 2] %peel /v]"), "0xfffffffe %jar-bad"},
      {client->frame("[0 %other 0]"), "0xfffffffd %tag-unknown"},
      {client->frame("[0 %ovum %a 5 %card 0]"), "0xfffffffa %ovum-bad"},
      {client->frame("[0 %ovum [1 2] / %card 0]"), "0xfffffffa %ovum-bad"},
      {client->frame("[0 %urth %other]"), "0xfffffff9 %urth-bad"}};
  for (const auto& bad_case : cases) {
    Client other(pier);
    other.socket().write(bad_case.first);
    shutdown(other.socket().descriptor(), SHUT_WR);
    CHECK(other.receive() == "[0 %bail " + bad_case.second + "]");
    CHECK(other.receive().empty());
  }
  put("a", "1");
}

TEST_CASE_FIXTURE(PierFixture, "a client that does not read is held back, and loses no reply") {
  create();
  put("a", "'" + std::string(10'000, 'X') + "'");
  Client flood(pier);
  const std::string request =
      flood.frame(fmt::format("['{}' %peek 0 /store/a]", std::string(99, 'I')));
  int sent = 0;
  for (pollfd room{flood.socket().descriptor(), POLLOUT, 0}; poll(&room, 1, 500) == 1; ++sent) {
    REQUIRE(sent < 20'000);
    flood.socket().write(request);
  }
  put("b", "2");
  shutdown(flood.socket().descriptor(), SHUT_WR);
  int received = 0;
  while (!flood.receive().empty()) ++received;
  CHECK(received == sent);
}

TEST_CASE_FIXTURE(PierFixture, "timers fire, also across a restart") {
  create();
  const auto start = std::chrono::steady_clock::now();
  CHECK(client->ask("[0 %ovum %$ /store %wait 1 %put %b 2]") == "[0 %news %done]");
  CHECK(client->ask("[0 %ovum %$ /store %wait 0 %put %a 1]") == "[0 %news %done]");
  wait_until([this] { return get("a") == "1"; });
  stop(SIGKILL);
  restart();
  wait_until([this] { return get("b") == "2"; });
  CHECK(std::chrono::steady_clock::now() - start > std::chrono::milliseconds(999));
}

TEST_CASE_FIXTURE(Obedient, "Ctrl-C at the king interrupts the event, whose %crud is logged") {
  start(endless_loop);
  await_busy_serf();
  kill(king->id(), SIGINT);
  CHECK(client->receive() == "[1 %news %done]");
  stop(SIGKILL);
  CHECK(run_briefly().status == 0);
}

TEST_CASE_FIXTURE(Obedient, "an event that kills the serf twice fails, and the next one runs") {
  start(endless_loop);
  start("[1 ~ 7]");
  for (int death = 0; death < 2; ++death) {
    await_busy_serf();
    const pid_t serf = serf_id();
    kill(serf, SIGKILL);
    wait_until([&] { return process_status(serf).empty() && serf_id() != 0; });
  }
  CHECK(contains(client->receive(), "the serf was killed"));
  CHECK(client->receive() == "[1 %news %done]");
  CHECK(client->ask("[0 %peek 0 1]") == "[0 %peek 7]");
}

TEST_CASE_FIXTURE(Obedient, "a busy serf does not outlive a king that is killed") {
  start(endless_loop);
  await_busy_serf();
  const pid_t serf = serf_id();
  stop(SIGKILL);
  CHECK(run_briefly().status == 0);
  const std::string status = process_status(serf);
  CHECK((status.empty() || status[0] == 'Z' || status[0] == 'X'));
}

TEST_CASE_FIXTURE(Obedient, "effects reach their drivers, and others are dropped") {
  CHECK(client->ask("[0 %peel /who]") == "[0 0 1]");
  start("[1 [[/ames %send 0] 5 [[0 /arvo] %vega ~] [[0 /arvo] %exit ~] ~] 0]");
  CHECK(client->receive() == "[1 %news %done]");
  const Exit exit = king->finish();
  CHECK(exit.status == 0);
  CHECK(exit.errors.ends_with("live\n<<<reset>>>\n<<<goodbye>>>\n"));
}

}  // namespace
}  // namespace fief::test
