// The dojo and HTTP under real Arvo kernels, with the clients that people use.
#include <fmt/core.h>

#include <map>

#include "tests/http/peer.hpp"

namespace fief::test {
namespace {

namespace fs = std::filesystem;

struct Zod : PierFixture {
  [[nodiscard]] Exit dojo(const std::string& line) const { return run_king({"dojo", pier, line}); }

  std::string value(const std::string& line) const {
    const Exit exit = dojo(line);
    CHECK_MESSAGE(exit.status == 0, line, "\n", exit.errors);
    return exit.output;
  }

  void check_fails(const std::string& line, std::string_view cause) const {
    const Exit exit = dojo(line);
    CHECK_MESSAGE(exit.status == 1, line);
    CHECK_MESSAGE(has(exit.errors, cause), exit.errors);
  }

  // The scripts check for themselves.
  void check_script(const std::string& name, const std::string& argument = "") const {
    const Exit exit =
        run({"/usr/bin/env",
             {"node", source_path("tests/http/" + name),
              fmt::format("http://127.0.0.1:{}", port_of_ship(pier)), code, pier, argument},
             {"NODE_PATH=" + (cache_folder() / "node_modules").string()}});
    CHECK_MESSAGE(exit.status == 0, exit.errors);
    CHECK(exit.output == "done\n");
  }

  std::string code;
};

// Each is booted once, and has the agent echo.hoon. Null, with a skip reported, without its pill.
const Zod* zod(int kelvin) {
  static std::map<int, Zod> ships;
  const auto pill = cached_input(fmt::format("brass-{}.pill", kelvin));
  if (!pill) return nullptr;
  const auto [found, is_new] = ships.try_emplace(kelvin);
  Zod& ship = found->second;
  if (!is_new) return &ship;
  ship.launch({"-F", "zod", "-B", *pill, "-p", "0", "--http-port", "0", "-c", ship.pier});
  ship.code = ship.value("+code").substr(0, 27);
  REQUIRE(ship.value("|mount %base") == ">=\n");
  fs::copy(source_path("tests/http/echo.hoon"), ship.pier / "base/app");
  REQUIRE(has(ship.value("|commit %base"), "/app/echo/hoon"));
  ship.value("|rein %base [& %echo]");
  return &ship;
}

void on_each_kernel(const std::function<void(const Zod& ship)>& check) {
  for (const int kelvin : {417, 409}) {
    CAPTURE(kelvin);
    if (const Zod* ship = zod(kelvin)) check(*ship);
  }
}

TEST_CASE("king dojo prints what the dojo does, and fails when it fails") {
  on_each_kernel([](const Zod& ship) {
    CHECK(ship.value("(add 2 2)") == "4\n");
    CHECK(ship.value("\xef\xbb\xbf =/  a  \"é\"\r\n\r\n  (lent a)\r\n") == "2\n");
    CHECK(ship.value("=x 6").empty());
    CHECK(ship.value("=y -time ~s0..8000\n[(mul x 7) (gth y 0)]") == "[42 %.y]\n");
    CHECK(has(ship.value("|hi ~zod"), "hi ~zod successful\n"));
    CHECK(ship.value(":echo +hello %you") == ">=\n");
    CHECK(ship.value(".^(json %gx /=echo=/last/json)") == "[%s p='hello, you']\n");
    ship.value("@out/txt 'saved'");
    CHECK(read_file(ship.pier / ".urb/put/out.txt") == "saved");

    ship.check_fails("(dec 0)", "decrement-underflow");
    ship.check_fails("(add 2 ]", "syntax error at column 8");
    ship.check_fails("=/  a  1", "not complete");
    ship.check_fails("+absent", "%generator-build-fail");
    ship.check_fails("-absent", "%no-file-for-thread");
    ship.check_fails(":echo [1 2]", "poke failed");
    ship.check_fails(":absent 1", "not running");
    ship.check_fails("|nuke %echo", "put the answer on the next line");
    CHECK(ship.value("1") == "1\n");
  });
}

TEST_CASE("king dojo has the status of a commit and of a test") {
  on_each_kernel([](const Zod& ship) {
    fs::create_directory(ship.pier / "base/tests");
    const auto test = [&](int number) {
      write_file_durably(
          ship.pier / "base/tests/one.hoon",
          fmt::format("/+  *test\n|%\n++  test-one  (expect-eq !>(1) !>({}))\n--\n", number));
      return "|commit %base\n-test %/tests/one ~";
    };
    CHECK(ship.value(test(1)).ends_with("ok=%.y\n"));
    ship.check_fails(test(2), "FAILED  /tests/one/test-one");
    write_file_durably(ship.pier / "base/a.unmarked", "x");
    ship.check_fails("|commit %base", "unmarked");
    fs::remove(ship.pier / "base/a.unmarked");
  });
}

TEST_CASE("an owner who has logged in hears slogs, and Iris reaches Eyre") {
  on_each_kernel([](const Zod& ship) {
    const uint16_t port = port_of_ship(ship.pier);
    Peer peer(port);
    peer.send("POST /~/login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 36\r\n\r\npassword=" +
              ship.code);
    const std::string login = peer.message();
    const size_t start = login.find("urbauth-");
    const std::string cookie =
        "Cookie: " + login.substr(start, login.find(';', start) - start) + "\r\n";
    CHECK(status_of(peer.get("/~_~/slog", "Cookie: urbauth-~zod=0v1\r\n")) == 403);
    CHECK(status_of(peer.get("/~_~/slog", cookie)) == 200);
    CHECK(ship.dojo("~&  %heard  1").errors == "%heard\n");
    CHECK(has(peer.through("\n\n"), "data:%heard\n\n"));
    CHECK(ship.value(fmt::format("+http://127.0.0.1:{}/~/login", port)).starts_with("HTTP 200\n"));
    if (&ship != zod(409)) return;

    ship.value("|pass [%e %set-response '/a.js' ~ & %payload [200 ~] `[2 'hi']]");
    Peer reader(port);
    CHECK(status_of(reader.get("/a.js")) == 403);
    CHECK(body_of(reader.get("/a.js", cookie)) == "hi");
    CHECK(status_of(reader.get("/_~_/===/cx/sys/kelvin")) == 404);
    CHECK(body_of(reader.get("/_~_/===/cx/sys/kelvin", cookie + "Range: bytes=1-5\r\n")) ==
          "%zuse");
  });
}

TEST_CASE("@urbit/http-api pokes, subscribes and scries") {
  if (!cached_input("node_modules/@urbit/http-api")) return;
  on_each_kernel([](const Zod& ship) { ship.check_script("http_api.cjs"); });
}

TEST_CASE("@urbit/nockjs talks to the control socket") {
  if (!cached_input("node_modules/@urbit/nockjs")) return;
  on_each_kernel([](const Zod& ship) { ship.check_script("nockjs.cjs"); });
}

TEST_CASE("headless Chromium logs in") {
  const std::string found = run({"/bin/sh", {"-c", "printf %s $(command -v chromium)"}}).output;
  const auto browser = cached_input(found.empty() ? "chromium" : found);
  if (!browser || !cached_input("node_modules/playwright-core")) return;
  on_each_kernel([&](const Zod& ship) { ship.check_script("browser.cjs", *browser); });
}

}  // namespace
}  // namespace fief::test
