// Stands between a king and the real serf that FIEF_REAL_SERF names, and spoils each plea
// whose tag is FIEF_BAD_PLEA in the way that FIEF_BAD_WAY says.
#include <unistd.h>

#include <cstdlib>

#include "common/jam.hpp"
#include "common/newt.hpp"
#include "king/descriptors.hpp"

namespace fief {
namespace {

std::string spoiled(Heap& heap, Noun plea, std::string_view way) {
  std::string frame;
  if (way == "text") return "this is not a frame\n";
  if (way == "jam") append_frame(frame, "\xff\xff\xff");
  if (way == "shape") append_frame(frame, heap.tuple(plea.head(), "done", 7));
  if (way == "tag") append_frame(frame, heap.tuple("other", plea.tail()));
  // [%play %done mug] and [%work %done event mug effects].
  if (way == "mug") append_frame(frame, heap.edit(plea, Noun::direct(7), Noun::direct(1)).value());
  if (way == "event")
    append_frame(frame, heap.edit(plea, Noun::direct(14), Noun::direct(1)).value());
  if (way == "stall") pause();
  return frame;
}

void relay(const File& pleas) {
  const File king = File::adopt(STDOUT_FILENO, "the king's pipe");
  Heap heap;
  FrameReader reader;
  while (const auto payload = reader.wait_for_next(pleas)) {
    const Noun plea = cue(heap, *payload);
    std::string frame;
    append_frame(frame, *payload);
    if (to_text(plea.head()) == std::getenv("FIEF_BAD_PLEA")) {
      frame = spoiled(heap, plea, std::getenv("FIEF_BAD_WAY"));
    }
    king.write(frame);
  }
}

}  // namespace
}  // namespace fief

int main(int /*count*/, char** arguments) {
  fief::Pipe pleas;
  if (fork() == 0) {
    dup2(pleas.write_end.descriptor(), STDOUT_FILENO);
    execv(std::getenv("FIEF_REAL_SERF"), arguments);
    return EXIT_FAILURE;
  }
  pleas.write_end = {};
  fief::relay(pleas.read_end);
}
