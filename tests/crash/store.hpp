// A starter ship under a load whose every state is known.
//
// Puts are numbered from 1 and go round a ring of keys. So the highest number in the store says
// how many puts the ship has run, and what every key must then hold.
#pragma once

#include <functional>
#include <string>

#include "tests/king/fixture.hpp"

namespace fief::test {

// The value of an environment variable with which scripts/crash asks for a longer run.
uint64_t setting(const char* name, uint64_t otherwise);

// A wrong answer from the ship throws Error.
struct Store : PierFixture {
  explicit Store(uint64_t key_count = 32) : key_count(key_count) {}

  // Starts a king, and does not wait for it.
  void start(Words arguments = {});
  // Waits until the king takes requests. False if it ends instead.
  bool connect();
  // Both, or else throws the king's last words.
  void open(Words arguments = {});
  // Sends a signal, and requires the status that should follow.
  void close(int signal = SIGTERM);
  // Runs a command on the pier, which must succeed.
  void command(Words arguments);

  // Sends more puts at once. Some are followed by a peek, or by an event with an effect.
  void send(uint64_t count);
  // Takes replies until this put is acknowledged. False if one is refused, or the king is gone.
  bool await(uint64_t number);
  bool load(uint64_t count);

  // Reads every key. The store must hold all that was released, and nothing that was not sent.
  // Later puts follow on from it.
  void verify();

  uint64_t key_count;
  Words flags;  // For every king that runs the ship.
  uint64_t sent = 0;
  uint64_t acknowledged = 0;
  // The last put that an acknowledgement, a peek or an effect has given away.
  uint64_t released = 0;
  std::function<void()> on_release = [] {};
  std::string refusal;  // The last reply that was a %bail.

 private:
  void release(uint64_t number);
  void read_effects();
  void write(std::string_view frames);
  std::string peek_frame(uint64_t key);
};

}  // namespace fief::test
