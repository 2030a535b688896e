// The king as it is installed, and as it runs in the background.
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "tests/tools/commands.hpp"

namespace fief::test {
namespace {

Words completions(const std::string& line) {
  return lines_of(output_of(shell(
      R"sh(source "$0"; read -ra COMP_WORDS <<<"$2"; COMP_WORDS[0]=$1
           [[ $2 != *' ' ]] || COMP_WORDS+=(''); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
           _king; for word in "${COMPREPLY[@]}"; do echo "$word"; done)sh",
      {source_path("packaging/king.bash"), king_program(), line})));
}

TEST_CASE_FIXTURE(PierFixture, "a daemon lets go of its pipe, and stops by the id in its lock") {
  const std::string said = output_of(
      shell(R"(set -o pipefail; "$0" -d --starter -c "$1" 2>&1 | cat)", {king_program(), pier}));
  const pid_t id = std::stoi(read_file(pier / ".fief/lock"));
  CHECK(has(said, "): live\n"));
  CHECK(has(said, fmt::format("process {} goes on in the background", id)));
  client.emplace(pier);
  put("key", "1");
  CHECK(output_of({pier / ".run", {"health"}}).starts_with("ok"));

  kill(std::stoi(read_file(fmt::format("/proc/{0}/task/{0}/children", id))), SIGKILL);
  CHECK(get("key") == "1");
  CHECK(has(read_file(pier / ".fief/output"), "starting another"));
  kill(id, SIGTERM);
  wait_until([&] { return read_file(pier / ".fief/lock").empty(); });
}

TEST_CASE_FIXTURE(PierFixture, "systemd is told when the ship is ready, and when it stops") {
  const std::string name = fmt::format("@fief-test-{}", getpid());
  sockaddr_un address{AF_UNIX, {}};
  name.copy(&address.sun_path[1], name.size(), 1);
  const File manager = File::adopt(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), name);
  REQUIRE(bind(manager.descriptor(), reinterpret_cast<sockaddr*>(&address),
               offsetof(sockaddr_un, sun_path) + name.size()) == 0);
  const auto hear = [&] {
    std::string message(100, '\0');
    return message.substr(0, manager.read_some(message));
  };
  king.emplace(Command{king_program(), {"--starter", "-c", pier}, {"NOTIFY_SOCKET=" + name}});
  CHECK(hear() == "READY=1");
  CHECK(Client(pier).ask("[0 %peel /live]") == "[0 0 0]");
  CHECK(stop().status == 0);
  CHECK(hear() == "STOPPING=1");
}

TEST_CASE_FIXTURE(PierFixture, "an installed king works away from its sources") {
  const std::string installed = output_of(
      shell(R"(meson install -C "$0" --destdir "$1" --no-rebuild --quiet && find "$1" -type f)",
            {build_path(""), folder.path() / "root"}));
  for (const char* file : {"/bin/serf\n", "/man1/king.1\n", "/completions/king\n",
                           "/system/fief@.service\n", "/fief/docs/operating.md\n"}) {
    CHECK_MESSAGE(has(installed, file), std::string(file));
  }
  const Words files = lines_of(installed);
  const auto program =
      std::ranges::find_if(files, [](auto& file) { return file.ends_with("/bin/king"); });
  REQUIRE(program != files.end());
  king.emplace(Command{*program, {"--starter", "-c", pier}});
  await_live();
  put("key", "1");
  CHECK(std::filesystem::read_symlink(fmt::format("/proc/{}/exe", serf_id())).parent_path() ==
        std::filesystem::canonical(*program).parent_path());
}

TEST_CASE("the completion, the man page and the manual have every command and flag") {
  CHECK(completions("king clo") == Words{"clone"});
  CHECK(completions("king log --fo") == Words{"--follow"});
  CHECK(completions("king zod --dae") == Words{"--daemon"});

  std::string page = read_file(build_path("packaging/king.1"));
  std::erase(page, '\\');
  const std::string manual = read_file(source_path("docs/command-line.md"));
  const auto check_flags = [&](const std::string& command) {
    for (const std::string& flag : completions("king " + command + " -")) {
      INFO("king ", command, " ", flag);
      CHECK(has(page, " " + flag));
      CHECK((has(manual, "`" + flag + "`") || has(manual, "`" + flag + " ")));
    }
  };
  check_flags("");
  for (const std::string& command : completions("king ")) {
    INFO(command);
    CHECK(has(page, ".SS king " + command + "\n"));
    CHECK(has(manual, "`king " + command));
    check_flags(command);
  }
}

}  // namespace
}  // namespace fief::test
