// The control socket's client.
#include <fmt/core.h>

#include <csignal>

#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/newt.hpp"
#include "common/noun_text.hpp"
#include "king/commands.hpp"
#include "king/drivers/terminal.hpp"
#include "king/socket_file.hpp"

namespace fief {
namespace {

// The reply without its id.
Noun exchange(Heap& heap, const File& socket, Noun request) {
  std::string frame;
  append_frame(frame, heap.tuple(0, request));
  if (frame.size() > max_control_request_bytes) {
    throw Error(
        fmt::format("the request is over the limit of {} MiB", max_control_request_bytes >> 20));
  }
  socket.write(frame);
  FrameReader frames;
  const auto payload = frames.wait_for_next(socket);
  if (!payload) throw Error("the ship stopped before it replied; the request may have been run");
  const Noun reply = cue(heap, *payload);
  if (reply.is_atom()) throw Error("the ship's reply has no id");
  return reply.tail();
}

}  // namespace

int send_request(const std::string& pier, const std::string& request) {
  std::signal(SIGPIPE, SIG_IGN);
  Heap heap;
  const Noun noun = parse_noun(heap, request == "-" ? standard_input().read_to_end() : request);
  const Noun reply = exchange(heap, connect_to_control_socket(pier), noun);
  std::signal(SIGPIPE, SIG_DFL);
  fmt::print("{}\n", untyped_text(reply));
  if (std::fflush(stdout) != 0) throw_system_error("cannot print the reply");

  Noun tag, first, rest;
  if (!unpack(reply, tag, first, rest)) return 0;
  const bool has_bailed = tag.is("bail"_tas);
  if (has_bailed && first.is_atom()) {
    throw Error("the ship refused the request: " + to_text(rest).value_or("?"));
  }
  if (!has_bailed && !(tag.is("avow"_tas) && first.is(Noun::loobean(false)))) return 0;
  Loop loop;
  make_terminal(loop, heap, {})->trace_all("king", has_bailed ? reply.tail() : heap.tuple(rest, 0));
  return 1;
}

}  // namespace fief
