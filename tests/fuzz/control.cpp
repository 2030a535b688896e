// The control driver, on a real socket, in front of a ship that only echoes.
//
// An input is a mode, then a client's bytes: as they are, as one jam to be framed, or as lines of
// noun text. The client closes its side, and must get whole replies and then the end.
#include "king/drivers/control.hpp"

#include <sys/socket.h>

#include <csignal>
#include <deque>

#include "common/jam.hpp"
#include "common/newt.hpp"
#include "common/noun_text.hpp"
#include "king/console.hpp"
#include "king/descriptors.hpp"
#include "king/loop.hpp"
#include "king/socket_file.hpp"
#include "tests/fuzz/files.hpp"

namespace fief::fuzz {
namespace {

enum Mode : char { bytes, jammed, text };

class EchoShip final : public Ship, public Console {
 public:
  explicit EchoShip(Heap& heap) : heap_(heap) {}

  // A thread fails, since it would otherwise have no reply until its effect.
  void plan(Noun ovum, OnOutcome on_outcome) override {
    const bool is_thread = slot(ovum, 6).value_or(Noun()).is("fyrd"_tas);
    Noun vane, wire, card;
    ensure(unpack(ovum, wire, card) && unpack(wire, vane, wire) && vane.is_atom() && to_items(wire),
           "an event has no wire");
    echo(ovum, [=](Noun goofs) {
      on_outcome(is_thread || card.is_atom() ? std::optional(goofs) : std::nullopt);
    });
  }
  void peek(Noun query, OnAnswer on_answer) override { echo(query, on_answer); }
  void peek_as(Noun, std::chrono::milliseconds, Noun query, OnAnswer on_answer) override {
    echo(query, on_answer);
  }
  void quiz(Noun, Noun argument, OnAnswer on_answer) override { echo(argument, on_answer); }
  bool maintain(Noun task, OnAnswer on_answer) override {
    if (task.is_atom()) echo(task, on_answer);
    return task.is_atom();
  }
  void compact(Noun) override {}
  bool interrupt_serf() override { return false; }
  void shut_down(int) override {}
  [[nodiscard]] bool is_backed_up() const override { return waiting_.size() > 2; }
  [[nodiscard]] bool is_idle() const override { return waiting_.empty(); }
  [[nodiscard]] bool is_live() const override { return true; }
  [[nodiscard]] uint64_t last_event() const override { return 1; }
  [[nodiscard]] ShipStatus status() const override { return {}; }

  void notice(std::string_view) override {}
  void slog(uint32_t, Noun) override {}
  void trace(std::string_view, Noun) override {}
  void progress(std::string_view) override {}
  void busy(std::string_view) override {}
  void idle() override {}

  void answer_all(Driver& driver) {
    while (!waiting_.empty()) {
      heap_.collect();
      waiting_.front().second(*waiting_.front().first);
      waiting_.pop_front();
      driver.resume();
    }
  }

 private:
  void echo(Noun noun, const OnAnswer& on_answer) {
    waiting_.emplace_back(Root(heap_, noun), on_answer);
  }

  Heap& heap_;
  std::deque<std::pair<Root, OnAnswer>> waiting_;
};

std::string stream_of(Heap& heap, std::string_view input) {
  const int mode = take(input) % 3;
  if (mode == bytes) return std::string(input);
  std::string stream;
  if (mode == jammed) append_frame(stream, input);
  try {
    while (mode == text && !input.empty()) {
      append_frame(
          stream,
          parse_noun(heap, take_bytes(input, 1 + std::min(input.find('\n'), input.size()))));
    }
  } catch (const Error&) {
    // The lines so far are sent.
  }
  return stream;
}

void run_control(std::string_view input) {
  static Heap heap({.nursery_bytes = size_t{64} << 10, .stress = true});
  std::signal(SIGPIPE, SIG_IGN);
  const std::filesystem::path& pier = emptied_folder();
  Loop loop;
  EchoShip ship(heap);
  const Root name(heap);
  const auto driver = make_control_driver({loop, heap, ship, pier, name, true, false}, {});
  driver->start(ship);

  const File socket = connect_to_control_socket(pier);
  const std::string requests = stream_of(heap, input);
  socket.write(requests);
  shutdown(socket.descriptor(), SHUT_WR);
  FrameReader replies;
  Stream client(loop, copy_descriptor(socket),
                {[&](std::string_view more) { replies.feed(more); }, [&](int) { loop.stop(); }});
  client.set_reading(true);
  loop.run([&] { ship.answer_all(*driver); });

  ensure(replies.has_bytes() != requests.empty(), "a client gets no reply");
  while (const auto reply = replies.next()) {
    ensure(slot(cue(heap, *reply), 2).value().is_atom(), "a reply has no id");
  }
  ensure(!replies.has_bytes(), "a reply is cut short");
}

std::vector<std::string> control_seeds() {
  Heap heap;
  std::vector<std::string> seeds;
  std::string all{text};
  for (const std::string request :
       {"[1 %ovum %$ /store %put 1 2]", "[0x1.0000.0000.0000.0000 %peek 0 /store/a]",
        "[3 %fyrd %base %hi %tape %ship ~zod]", "[4 %peel /info]", "[5 %peel /help]",
        "[6 %peel /mass]", "[7 %peel /port/ames]", "[8 %urth %meld ~]", "[9 %quiz %quic ~]",
        "[10 %upkeep %chop]", "[11 %interrupt ~]", "[12 %ovum %a 5 %card ~]"}) {
    all += request + '\n';
    seeds.insert(seeds.end(),
                 {char{text} + request, char{jammed} + jam(parse_noun(heap, request))});
  }
  seeds.insert(seeds.end(), {all, char{bytes} + stream_of(heap, all)});
  return seeds;
}

}  // namespace

const Target control_target{run_control, control_seeds};

}  // namespace fief::fuzz
