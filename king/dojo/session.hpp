// A session of the dojo, which we type into as the terminal does, in the sole protocol.
//
// We subscribe as if Ames had heard it from our own ship. Facts that go back that way are bare
// nouns. Any other way they carry their type, and that holds the whole standard library.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "king/drivers/driver.hpp"
#include "king/loop.hpp"

namespace fief {

class DojoSession {
 public:
  enum class Stream { output, errors };

  // The slot is in its wire, so no two sessions have the same.
  DojoSession(const Surroundings& around, Ship& ship, size_t slot);

  // Enters the lines in turn, until one fails. The reply is [%dojo ok=? (list [stream=@ text=@t])].
  void run(std::deque<std::string> lines, size_t width, Ship::OnAnswer reply);
  // Fails what is running, and has the next `run` start afresh.
  void give_up(const std::string& reason);
  void ship_stops();
  [[nodiscard]] bool is_busy() const { return reply_ != nullptr; }

  // A gift on this session's wire.
  void take(Noun tag, Noun data);
  // A line that the ship's console shows. It is most likely ours if we are busy.
  void overhear(Stream stream, const std::string& line);
  void overhear(const std::vector<std::string>& trace);
  [[nodiscard]] size_t width() const { return width_; }

 private:
  enum class Prompt { none, ready, more, question };
  // What has come of a command, which may take several lines.
  struct Progress {
    char rune = 0;  // Its first character.
    bool has_echo = false;
    bool has_result = false;
    bool has_ack = false;
    bool awaits_hi = false;
    bool awaits_other = false;  // The dojo has done its part.
  };

  void open();
  void plan(Noun card, const Ship::OnOutcome& then);
  void send(Noun card, const Callback& then = {});
  Noun plea(Noun request);
  Noun deal(Noun action);
  void act(Noun action, const Callback& then = {});
  void edit(Noun change, const Callback& then = {});
  void enter_line();
  void take_effect(Noun tag, Noun data);
  void take_tang(Noun tang);
  void review();
  void probe();
  void end_line();
  void finish();
  void print(Stream stream, std::string line);
  void fail(std::string line);
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_poke() const { return progress_.rune == '|' || progress_.rune == ':'; }
  [[nodiscard]] bool is_line_done() const;

  const Surroundings around_;
  Heap& heap_;
  Ship& ship_;
  size_t slot_;
  Timer review_timer_;
  Timer patience_;

  // The dojo's end is new when this rises, and callbacks from before then are void.
  uint64_t generation_ = 0;
  bool is_open_ = false;
  bool is_watching_ = false;  // Gifts from before this are for an earlier session.
  bool takes_provenance_ = true;
  bool has_heard_ = false;
  uint64_t our_edit_count_ = 0;
  uint64_t their_edit_count_ = 0;
  Prompt prompt_ = Prompt::none;

  Ship::OnAnswer reply_;
  std::deque<std::string> lines_;
  size_t width_ = 0;
  Progress progress_;
  bool is_line_running_ = false;
  bool is_probing_ = false;
  bool has_failed_ = false;
  std::vector<std::pair<Stream, std::string>> transcript_;
  size_t transcript_bytes_ = 0;
};

}  // namespace fief
