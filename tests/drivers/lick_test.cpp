// Agents' sockets, with the puppet kernel in Lick's place.
#include <fmt/core.h>

#include "common/jam.hpp"
#include "common/noun_text.hpp"
#include "king/socket_file.hpp"
#include "tests/drivers/puppet.hpp"

namespace fief::test {
namespace {

namespace fs = std::filesystem;

struct Plugged : Puppet {
  struct Plug {
    File socket;
    FrameReader frames{};
  };

  // Through a link with a short name, as a client must if the socket's is long.
  Plug plug_in(const fs::path& name) {
    const fs::path link = folder.path() / "link";
    fs::remove(link);
    fs::create_symlink(pier / ".urb/dev" / name, link);
    return {connect_to_socket(link)};
  }

  std::string frame(std::string_view noun) {
    std::string bytes;
    append_frame(bytes, parse_noun(heap, noun));
    return bytes;
  }

  std::string receive(Plug& plug) {
    const auto payload = plug.frames.wait_for_next(plug.socket);
    return payload ? untyped_text(cue(heap, *payload)) : "closed";
  }

  std::string soak(std::string_view rest) { return text(fmt::format("[/l/lick %soak {}]", rest)); }
};

TEST_CASE_FIXTURE(Plugged, "lick: messages go both ways, and the agent hears who comes and goes") {
  boot();
  emit("/lick", "%spin /app/port");
  emit("/lick", "%spit /app/port %lost 1");
  CHECK(take("soak") == soak("/app/port %error 'not connected'"));

  std::optional first = plug_in("app/port");
  CHECK(take("soak") == soak("/app/port %connect ~"));
  std::optional second = plug_in("app/port");
  second->socket.write(frame("[%ping 1 2]"));
  CHECK(take("soak") == soak("/app/port %ping 1 2"));
  emit("/lick", "%spit /app/port %pong 3");
  CHECK(receive(*second) == "[%pong 3]");
  second->socket.write(frame("5"));
  CHECK(has(receive(*second), "%put-bad"));
  CHECK(receive(*second) == "closed");
  first.reset();
  CHECK(take("soak") == soak("/app/port %disconnect ~"));

  Plug last = plug_in("app/port");
  take("soak");
  order("%emit [/lick %spit /app/port %bye 0] [/lick %shut /app/port] ~");
  CHECK(receive(last) == "[%bye 0]");
  CHECK(receive(last) == "closed");
  CHECK_FALSE(fs::exists(pier / ".urb/dev/app/port"));
}

TEST_CASE_FIXTURE(Plugged, "lick: a port works at any length of path, and after a crash") {
  const std::string name(250, 'n');
  pier = folder.path() / std::string(200, 'p');
  boot();
  order(fmt::format("%upon %born [%spin /{0}/{0}] ~", name));
  for (const int signal : {SIGTERM, SIGKILL}) {
    stop(signal);
    restart({"-p", "0"});
    const Plug plug = plug_in(fs::path(name) / name);
    wait_until([&] { return !heard("soak").empty(); });
    order("%forget ~");
  }
  stop();
  CHECK(fs::is_empty(pier / ".urb/dev" / name));
}

TEST_CASE_FIXTURE(Plugged, "lick: a name cannot lead out of the folder for ports") {
  boot();
  fs::create_directories(pier / ".urb/dev");
  fs::create_symlink(folder.path(), pier / ".urb/dev/out");
  for (const char* name : {"['..' 'conn.sock' ~]", "['../../x' ~]", "/out/x", "~", "7"}) {
    emit("/lick", fmt::format("%spin {}", name));
    emit("/lick", fmt::format("%shut {}", name));
  }
  CHECK(heard("soak").empty());
  CHECK(has(stop().errors, "lick: cannot use the port /out/x"));
  CHECK_FALSE(fs::exists(pier / "x"));
}

TEST_CASE_FIXTURE(Plugged, "lick: a burst from a client that then leaves arrives whole") {
  boot();
  emit("/lick", "%spin /a");
  constexpr size_t count = 3000;
  std::string burst;
  for (size_t i = 0; i < count; ++i) burst += frame(fmt::format("[%n {}]", i));
  plug_in("a").socket.write(burst);
  const auto events = take("soak", count + 2);
  for (size_t i = 0; i < count; ++i) REQUIRE(to_u64(*slot(events[i + 1], 31)) == i);

  Plug greedy = plug_in("a");
  greedy.socket.write(std::string("\0\xff\xff\xff\x7f", 5));
  CHECK(has(receive(greedy), "%newt-decode"));
}

}  // namespace
}  // namespace fief::test
