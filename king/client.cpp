#include "king/client.hpp"

#include "common/error.hpp"
#include "common/jam.hpp"
#include "common/newt.hpp"
#include "king/descriptors.hpp"
#include "king/replica.hpp"
#include "king/sizes.hpp"
#include "king/socket_file.hpp"

namespace fief {

Noun ask_ship(Heap& heap, const std::filesystem::path& pier, Noun request) {
  const File socket = connect_to_control_socket(pier);
  std::string frame;
  append_frame(frame, heap.tuple(0, request));
  const BrokenPipeGuard guard;
  try {
    socket.write(frame);
  } catch (const FileError&) {
    // A ship stops reading a request that is too large, and its reply says so.
  }
  FrameReader frames;
  const auto payload = frames.wait_for_next(socket);
  if (!payload) throw Error("the ship stopped before it replied; the request may have been run");
  const Noun reply = cue(heap, *payload);
  if (reply.is_atom()) throw Error("the ship's reply has no id");
  if (Noun tag, code, name;
      unpack(reply.tail(), tag, code, name) && tag.is("bail"_tas) && code.is_atom()) {
    const std::string cause = to_text(name).value_or("?");
    // The frame itself is sound.
    throw Error(
        "the ship refused the request: " +
        (cause == "newt-decode" ? format_bytes(frame.size()) + " is over its limit" : cause));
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
