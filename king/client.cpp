#include "king/client.hpp"

#include <fmt/core.h>

#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/newt.hpp"
#include "king/descriptors.hpp"
#include "king/replica.hpp"
#include "king/socket_file.hpp"

namespace fief {

Noun ask_ship(Heap& heap, const std::filesystem::path& pier, Noun request) {
  const File socket = connect_to_control_socket(pier);
  std::string frame;
  append_frame(frame, heap.tuple(0, request));
  if (frame.size() > max_control_request_bytes) {
    throw Error(
        fmt::format("the request is over the limit of {} MiB", max_control_request_bytes >> 20));
  }
  const BrokenPipeGuard guard;
  socket.write(frame);
  FrameReader frames;
  const auto payload = frames.wait_for_next(socket);
  if (!payload) throw Error("the ship stopped before it replied; the request may have been run");
  const Noun reply = cue(heap, *payload);
  if (reply.is_atom()) throw Error("the ship's reply has no id");
  if (Noun tag, code, name;
      unpack(reply.tail(), tag, code, name) && tag.is("bail"_tas) && code.is_atom()) {
    throw Error("the ship refused the request: " + to_text(name).value_or("?"));
  }
  return reply.tail();
}

Noun ask_serf(Heap& heap, const std::filesystem::path& pier, Noun topic, Noun argument) {
  const PierFolder folder(pier);
  if (folder.holder()) {
    return slot(ask_ship(heap, pier, heap.tuple("quiz"_tas, topic, argument)), 3).value_or(Noun());
  }
  const Scratch scratch(folder);
  const History history(folder.log_directory());
  Replica replica(history, scratch.serf_sharing_snapshot());
  return cue(heap, jam(replica.quiz(topic, argument)));
}

}  // namespace fief
