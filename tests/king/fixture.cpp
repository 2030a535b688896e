#include "tests/king/fixture.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/noun_text.hpp"
#include "king/socket_file.hpp"
#include "tests/serf/fixture.hpp"

namespace fief::test {

using namespace std::chrono_literals;

std::filesystem::path king_program() { return build_path("bin/king"); }

Exit run_king(const Words& arguments) { return run({king_program(), arguments}); }

Command isolated(Command command) {
  command.arguments.insert(
      command.arguments.begin(),
      {"unshare", "-rn", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh", command.program});
  command.program = "/usr/bin/env";
  return command;
}

bool can_isolate() { return run(isolated({"true", {}})).status == 0; }

std::optional<std::filesystem::path> runnable_vere(std::string_view name) {
  auto vere = cached_input(name);
  if (!vere || can_isolate()) return vere;
  report_skip("unshare -rn and ip");
  return std::nullopt;
}

void wait_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 5min;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) throw Error("waited in vain");
    std::this_thread::sleep_for(10ms);
  }
}

Client::Client(const std::filesystem::path& pier) : socket_(connect_to_control_socket(pier)) {}

std::string Client::frame(std::string_view request) {
  std::string bytes;
  append_frame(bytes, parse_noun(heap_, request));
  return bytes;
}

std::string Client::receive() {
  try {
    const auto payload = frames_.wait_for_next(socket_);
    return payload ? untyped_text(cue(heap_, *payload)) : "";
  } catch (const Error&) {
    return "";  // Closing with requests unread resets the connection.
  }
}

std::string Client::ask(std::string_view request) {
  send(request);
  return receive();
}

void PierFixture::launch(const Words& arguments) {
  king.emplace(Command{king_program(), arguments, environment});
  await_live();
}

void PierFixture::create(Words flags) {
  flags.insert(flags.end(), {"--starter", "-c", pier});
  launch(flags);
}

void PierFixture::restart(Words flags) {
  flags.push_back(pier);
  launch(flags);
}

void PierFixture::await_live() {
  client.reset();
  wait_until([this] {
    siginfo_t ended{};
    waitid(P_PID, king->id(), &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid != 0) throw Error("the king has ended:\n" + king->finish().errors);
    try {
      if (!client) client.emplace(pier);
    } catch (const Error&) {
      return false;
    }
    return client->ask("[0 %peel /live]") == "[0 0 0]";
  });
}

Exit PierFixture::stop(int signal) {
  kill(king->id(), signal);
  return king->finish();
}

Exit PierFixture::run_briefly(Words flags) {
  flags.insert(flags.end(), {"-x", pier});
  return run({king_program(), flags});
}

pid_t PierFixture::serf_id() const {
  return std::atoi(read_file(fmt::format("/proc/{0}/task/{0}/children", king->id())).c_str());
}

std::filesystem::path PierFixture::last_segment() const {
  std::filesystem::path last;
  for (const auto& entry : std::filesystem::directory_iterator(pier / ".fief/log")) {
    if (entry.path().extension() == ".log") last = std::max(last, entry.path());
  }
  return last;
}

void PierFixture::put(std::string_view key, std::string_view value) {
  REQUIRE(client->ask(fmt::format("[0 %ovum %$ /store %put '{}' {}]", key, value)) ==
          "[0 %news %done]");
}

std::string PierFixture::get(std::string_view key) {
  const std::string reply = client->ask(fmt::format("[0 %peek 0 /store/{}]", key));
  if (reply == "[0 %peek 0]") return "none";
  constexpr std::string_view start = "[0 %peek 0 %noun ";
  REQUIRE(reply.starts_with(start));
  return reply.substr(start.size(), reply.size() - start.size() - 1);
}

Words Custom::pill(std::string_view text) {
  Heap heap;
  write_file_durably(folder.path() / "pill", jam(parse_noun(heap, text)));
  return {"-F", "~nec", "-B", folder.path() / "pill", "-c", pier};
}

void Custom::await_busy_serf() const {
  const auto nanoseconds = [id = serf_id()] {
    return std::stoull(read_file(fmt::format("/proc/{}/schedstat", id)));
  };
  wait_until([&, start = nanoseconds()] { return nanoseconds() > start + 100'000'000; });
}

Words Custom::obedient_pill() {
  return pill(fmt::format("[%cash [%test [[1 0 0 {}] ~] ~ ~] ~]", obedient_kernel));
}

Obedient::Obedient() { launch(obedient_pill()); }

void Obedient::start(std::string_view formula) {
  client->send(fmt::format("[1 %ovum %$ /test %do {}]", formula));
}

void check_failure(const Exit& exit, std::string_view cause) {
  INFO(exit.errors);
  CHECK(exit.status == 1);
  const std::string line = exit.errors.substr(exit.errors.rfind('\n', exit.errors.size() - 2) + 1);
  CHECK(line.starts_with("king: "));
  CHECK_MESSAGE(line.find(cause) != std::string::npos, std::string(cause));
}

}  // namespace fief::test
