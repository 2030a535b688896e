#include "king/dojo/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/aura.hpp"
#include "common/error.hpp"
#include "common/printable.hpp"
#include "common/tank.hpp"
#include "king/drivers/terminal.hpp"
#include "king/nested.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_transcript_bytes = size_t{16} << 20;
constexpr auto poke_time = 60s;
constexpr auto no_dojo = "no dojo answered, and only Arvo has one; `king send` talks to any kernel";

Noun code_points(Heap& heap, std::string_view text) {
  std::vector<Noun> points;
  while (const auto point = take_character(text)) points.push_back(Noun::direct(*point));
  return heap.list(points);
}

// A tape is a styx too.
std::string styx_text(Noun styx) {
  std::string text;
  WorkStack<Noun> lists;
  for (lists.push(styx); !lists.empty();) {
    Noun item, rest;
    if (!unpack(lists.pop(), item, rest)) continue;
    lists.push(rest);
    if (item.is_cell()) {
      lists.push(item.tail());
    } else {
      text += AtomView(item).bytes();
    }
  }
  return text;
}

// The dojo prints a failure as it prints a value, so only the wording tells them apart.
bool reports_failure(const std::vector<std::string>& lines) {
  const auto starts = [&](std::string_view start) {
    return std::ranges::any_of(lines, [&](auto& line) { return line.starts_with(start); });
  };
  return starts("dojo: ") || starts("thread failed: ") ||
         (lines.size() > 1 && starts("%generator-build-fail"));
}

}  // namespace

DojoSession::DojoSession(const Surroundings& around, Ship& ship, size_t slot)
    : around_(around),
      heap_(around.heap),
      ship_(ship),
      slot_(slot),
      review_timer_(around.loop, [this] { review(); }),
      patience_(around.loop, [this] {
        if (!is_poke()) return probe();
        give_up("the poke has had no answer, and is still on its way; check that its ship runs");
      }) {}

std::string DojoSession::name() const { return fmt::format("king-{}-{}", slot_, generation_); }

void DojoSession::plan(Noun card, const Ship::OnOutcome& then) {
  const Noun wire = heap_.tuple("g", "dojo", std::to_string(slot_), 0);
  ship_.plan(heap_.cell(wire, card), [this, then, generation = generation_](auto goofs) {
    if (generation == generation_ && is_busy()) then(goofs);
  });
}

void DojoSession::send(Noun card, const Callback& then) {
  plan(card, [this, then](std::optional<Noun> goofs) {
    if (!goofs) return then ? then() : void();
    if (is_for_lack_of_room(*goofs)) return give_up("the pier's disk is full; free some room");
    if (!has_heard_) return give_up(no_dojo);
    for (Noun rest = *goofs; rest.is_cell(); rest = rest.tail()) {
      overhear(layout_tang(slot(rest, 5).value_or(Noun()), width_));
    }
    give_up("the line's event failed, and changed nothing");
  });
}

Noun DojoSession::plea(Noun request) {
  return heap_.tuple("plea", *around_.ship, "g", heap_.tuple("ge", "dojo", 0), 0, request);
}

// Zuse 417's mark for an action does not compile, so this has a type: the one that fits all.
Noun DojoSession::deal(Noun action) {
  const Noun ship = *around_.ship;
  const Noun sack = takes_provenance_ ? heap_.tuple(ship, ship, 0) : heap_.tuple(ship, ship);
  return heap_.tuple("deal", sack, "dojo", "poke", "sole-action", "void", heap_.tuple(ship, name()),
                     action);
}

void DojoSession::act(Noun action, const Callback& then) { send(deal(action), then); }

void DojoSession::edit(Noun change, const Callback& then) {
  act(heap_.tuple("det", heap_.tuple(their_edit_count_, our_edit_count_++), 0, change), then);
}

void DojoSession::run(std::deque<std::string> lines, size_t width, Ship::OnAnswer reply) {
  reply_ = std::move(reply);
  lines_ = std::move(lines);
  width_ = width;
  has_failed_ = false;
  prompt_ = Prompt::ready;
  is_open_ ? enter_line() : open();
}

void DojoSession::open() {
  is_open_ = true;
  has_heard_ = false;
  our_edit_count_ = their_edit_count_ = 0;
  send(plea(heap_.tuple("u", 0)));  // Whatever session last had this wire, in this run or another.
  send(plea(heap_.tuple("s", "sole", format_ship(*around_.ship), name(), 0)),
       [this] { is_watching_ = true; });
  // Later kernels' %deal says which vane it comes from. Each kind crashes on the other's.
  takes_provenance_ = true;
  plan(deal(heap_.tuple("det", heap_.tuple(0, 0), 0, "nop", 0)), [this](auto goofs) {
    takes_provenance_ = !goofs;
    our_edit_count_ = goofs ? 0 : 1;
    enter_line();
  });
}

void DojoSession::enter_line() {
  std::string line = std::move(lines_.front());
  lines_.pop_front();
  if (prompt_ != Prompt::more && prompt_ != Prompt::question) {
    line.erase(0, line.find_first_not_of(" \t"));  // The dojo takes none before a command.
    progress_ = {.rune = line[0], .awaits_hi = line.starts_with("|hi ")};
  }
  progress_.has_echo = prompt_ == Prompt::question;  // An answer is not echoed.
  progress_.has_result = false;
  edit(heap_.tuple("set", code_points(heap_, line)));
  act(heap_.tuple("ret", 0), [this] {
    prompt_ = Prompt::none;
    is_line_running_ = true;
    review_timer_.start(0ms);
    if (progress_.rune == '=' || progress_.rune == '*') patience_.start(100ms);
  });
}

void DojoSession::take(Noun tag, Noun data) {
  if (!is_watching_) return;
  has_heard_ = true;
  if (tag.is("noon"_tas)) data = slot(data, 3).value_or(Noun());  // A %boon, with an id first.
  if (Noun kind, mark, effect; tag.is("done"_tas) || tag.is("unto"_tas)) {
    // [%done ~ tag tang] answers a plea, and [%unto %poke-ack ~ tang] a deal.
    const auto tang = slot(data, 7);
    if (!tang) return;
    overhear(layout_tang(*tang, width_));
    give_up("the dojo crashed on the line; the trace above says where");
  } else if (!tag.is("flub"_tas) && unpack(data, kind, mark, effect) && kind.is("d"_tas)) {
    for_each_nested(heap_.tuple(effect, 0), [this](Noun part, Noun body) {
      their_edit_count_ += part.is("det"_tas) ? 1 : 0;
      if (is_busy()) take_effect(part, body);
    });
    review_timer_.start(0ms);  // Once all the effects of this event are in.
  } else {
    give_up("the dojo has stopped; start it again with |rein %base [& %dojo]");
  }
}

void DojoSession::take_effect(Noun tag, Noun data) {
  if (tag.is("pro"_tas)) {
    const std::string caption = styx_text(slot(data, 7).value_or(Noun()));
    prompt_ = caption.ends_with("< ") ? Prompt::more : Prompt::ready;
    if (caption.starts_with(": ")) {
      prompt_ = Prompt::question;
      print(Stream::errors, caption.substr(2));
    }
  } else if (tag.is("txt"_tas) || tag.is("klr"_tas)) {
    const std::string text = styx_text(data);
    if (std::exchange(progress_.has_echo, true)) print(Stream::output, text);
    progress_.has_ack |= text == ">=";
  } else if (tag.is("tan"_tas)) {
    take_tang(data);
  } else if (tag.is("url"_tas)) {
    print(Stream::output, to_text(data).value_or(""));
  } else if (tag.is("sav"_tas) || tag.is("sag"_tas)) {
    try {
      save_file(around_.pier / ".urb" / "put", data, tag.is("sag"_tas));
    } catch (const Error& error) {
      fail(fmt::format("king: cannot save a file: {}", error.what()));
    }
    progress_.has_result = true;
  } else if (tag.is("err"_tas)) {
    fail(fmt::format("syntax error at column {}", to_u64(data).value_or(0) + 1));
  } else if (tag.is("bel"_tas) && !is_probing_) {
    fail("the dojo dropped the command");
  }
}

void DojoSession::take_tang(Noun tang) {
  const std::vector<std::string> lines = layout_tang(tang, width_);
  if (is_probing_ && lines.size() == 1 && lines[0].starts_with("dojo: busy")) {
    is_probing_ = false;
    return patience_.start(1s);
  }
  const bool is_failure = reports_failure(lines);
  for (const std::string& line : lines) print(is_failure ? Stream::errors : Stream::output, line);
  progress_.has_result = true;
  // That is how -test says that a test failed.
  has_failed_ |=
      is_failure || (progress_.rune == '-' && lines == std::vector<std::string>{"ok=%.n"});
}

void DojoSession::overhear(Stream stream, const std::string& line) {
  if (!is_busy()) return;
  const bool is_failure = line.starts_with("[%dojo-lame") || line.starts_with("%dojo-lame") ||
                          (progress_.rune == '|' && line.starts_with("crud: %into"));
  if (is_failure) return fail(line);
  if (transcript_bytes_ <= max_transcript_bytes) print(has_failed_ ? Stream::errors : stream, line);
  if (is_poke() && line.starts_with("gall: not running") && !progress_.has_ack) {
    return give_up("the poke is kept until its agent starts; check the agent's name");
  }
  if (!progress_.awaits_hi || !line.starts_with("hi ~")) return;
  progress_.awaits_hi = false;
  has_failed_ |= line.ends_with(" unsuccessful");
  review_timer_.start(0ms);
}

void DojoSession::overhear(const std::vector<std::string>& trace) {
  for (const std::string& line : trace) overhear(Stream::errors, line);
}

// A thread whose product goes into a variable or a file ends in silence. But while it runs, the
// dojo refuses any edit.
void DojoSession::probe() {
  if (!is_line_running_) return;
  is_probing_ = true;
  edit(heap_.tuple("nop", 0), [this] { review_timer_.start(0ms); });
}

bool DojoSession::is_line_done() const {
  if (has_failed_ || prompt_ == Prompt::more || prompt_ == Prompt::question) return true;
  if (is_poke()) return progress_.has_ack && !progress_.awaits_hi;
  return prompt_ == Prompt::ready || progress_.has_result || is_probing_;
}

void DojoSession::review() {
  if (!is_line_running_) return;
  if (!has_heard_) return give_up(no_dojo);
  if (is_poke() && prompt_ == Prompt::ready && !std::exchange(progress_.awaits_other, true)) {
    patience_.start(poke_time);
  }
  if (!is_line_done()) return;
  is_line_running_ = is_probing_ = false;
  patience_.stop();
  // Drivers have planned what the line asked of them, such as a commit. A read comes after that.
  ship_.peek(heap_.tuple(0, 0), [this, generation = generation_](Noun /*answer*/) {
    if (generation == generation_) end_line();
  });
}

void DojoSession::end_line() {
  if (!has_failed_ && !lines_.empty()) return enter_line();
  if (prompt_ == Prompt::more) return give_up("the expression is not complete");
  if (prompt_ == Prompt::question) return give_up("put the answer on the next line of the input");
  // A line that was refused in the middle of a command leaves the dojo there.
  if (has_failed_) return act(heap_.tuple("clr", 0), [this] { finish(); });
  finish();
}

void DojoSession::give_up(const std::string& reason) {
  if (is_open_ && has_heard_) act(heap_.tuple("clr", 0));
  ++generation_;
  is_open_ = is_watching_ = is_line_running_ = is_probing_ = false;
  patience_.stop();
  if (!is_busy()) return;
  fail("king: " + reason);
  finish();
}

void DojoSession::ship_stops() {
  // A poke may be what stops it, as |exit is.
  if (is_line_running_ && is_poke() && !progress_.awaits_hi) finish();
  give_up("the ship stopped before the line had run; start it and try again");
}

void DojoSession::finish() {
  Noun lines;
  for (; !transcript_.empty(); transcript_.pop_back()) {
    const auto& [stream, text] = transcript_.back();
    lines = heap_.cell(heap_.tuple(stream == Stream::output ? 1 : 2, text), lines);
  }
  transcript_bytes_ = 0;
  std::exchange(reply_, nullptr)(heap_.tuple("dojo", Noun::loobean(!has_failed_), lines));
}

void DojoSession::print(Stream stream, std::string line) {
  // What the ship prints in passing has a limit. The result has that of a tank.
  transcript_bytes_ += line.size() + sizeof(transcript_[0]);
  if (stream == Stream::errors && transcript_bytes_ > max_transcript_bytes) return;
  std::erase(line, 0);  // The dojo puts one at each end of an HTTP response's lines.
  transcript_.emplace_back(stream, std::move(line));
}

void DojoSession::fail(std::string line) {
  has_failed_ = true;
  transcript_.emplace_back(Stream::errors, std::move(line));
  review_timer_.start(0ms);
}

}  // namespace fief
