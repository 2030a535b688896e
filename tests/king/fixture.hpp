// A pier in a folder of its own, with a real king and serf, and clients of its control socket.
#pragma once

#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/serf/serf_process.hpp"
#include "tests/support.hpp"

namespace fief::test {

using Words = std::vector<std::string>;

std::filesystem::path king_program();
Exit run_king(const Words& arguments);

// The command in a network of its own. Even a fake ship of Vere's looks for the outside world.
Command isolated(Command command);
bool can_isolate();
// Nothing, and the test is reported as skipped, unless this Vere is in the cache and can be
// isolated.
std::optional<std::filesystem::path> runnable_vere(std::string_view name = "vere-4.6");

// Throws Error if the condition has not come true after some minutes.
void wait_until(const std::function<bool()>& condition);

// Nouns go in and come out as text.
class Client {
 public:
  explicit Client(const std::filesystem::path& pier);

  [[nodiscard]] const File& socket() const { return socket_; }
  std::string frame(std::string_view request);
  void send(std::string_view request) { socket_.write(frame(request)); }
  // Empty if the king has closed the connection.
  std::string receive();
  std::string ask(std::string_view request);

 private:
  Heap heap_;
  File socket_;
  FrameReader frames_;
};

struct PierFixture {
  // Starts a king with these arguments, and waits until its ship is live.
  void launch(const Words& arguments);
  void create(Words flags = {});
  void restart(Words flags = {});
  void await_live();
  Exit stop(int signal = SIGTERM);
  // Runs the pier with -x.
  Exit run_briefly(Words flags = {});

  // 0 while the king has no serf.
  [[nodiscard]] pid_t serf_id() const;
  [[nodiscard]] std::filesystem::path snapshots() const { return pier / ".fief/serfs"; }
  [[nodiscard]] std::filesystem::path last_segment() const;

  // The starter kernel's store. `get` gives the value's text, or "none".
  void put(std::string_view key, std::string_view value);
  std::string get(std::string_view key);

  Words environment;  // Of the kings that it starts.
  TempDir folder;
  std::filesystem::path pier = folder.path() / "pier";
  std::optional<Process> king;
  std::optional<Client> client;
};

struct Custom : PierFixture {
  // The arguments that create the pier from a pill with this text.
  Words pill(std::string_view text);
  // The same for the kernel that runs whatever Nock it is sent.
  Words obedient_pill();
  // Returns once the serf has spent a tenth of a second more than it had.
  void await_busy_serf() const;
};

struct Obedient : Custom {
  Obedient();
  void start(std::string_view formula);
};

// Requires a status of 1, and that the last line of standard error is the king's and has `cause`.
void check_failure(const Exit& exit, std::string_view cause);

}  // namespace fief::test
