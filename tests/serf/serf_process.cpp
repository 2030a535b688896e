#include "tests/serf/serf_process.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <utility>

#include "common/error.hpp"
#include "common/jam.hpp"

namespace fief::test {

Process::Process(const Command& command)
    : errors_(File::adopt(memfd_create("errors", MFD_CLOEXEC), "the child's errors")) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) throw_system_error("socket");
  socket_ = File::adopt(ends[0], "the child's socket");
  const File far_end = File::adopt(ends[1], "the child's end");
  std::signal(SIGPIPE, SIG_IGN);
  id_ = fork();
  if (id_ < 0) throw_system_error("cannot fork");
  if (id_ != 0 && command.on_start) command.on_start(id_);
  if (id_ != 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);

  dup2(far_end.descriptor(), STDIN_FILENO);
  dup2(far_end.descriptor(), STDOUT_FILENO);
  if (command.keep_errors) dup2(errors_.descriptor(), STDERR_FILENO);
  for (const std::string& setting : command.environment) putenv(const_cast<char*>(setting.c_str()));
  std::vector<char*> words{const_cast<char*>(command.program.c_str())};
  for (const std::string& word : command.arguments)
    words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execv(words[0], words.data());
  std::perror(words[0]);
  _exit(127);
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

Exit Process::finish() {
  shutdown(socket_.descriptor(), SHUT_WR);
  // A child that leaves input unread resets the socket, which here is just the end.
  std::string output;
  char bytes[4096];
  for (ssize_t count = 0; (count = read(socket_.descriptor(), bytes, sizeof bytes)) > 0;) {
    output.append(bytes, count);
  }
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output,
          errors_.read_at(0, errors_.size())};
}

uint64_t process_figure(pid_t process, std::string_view file, std::string_view label) {
  std::ifstream words(std::filesystem::path("/proc") / std::to_string(process) / file);
  uint64_t figure = 0;
  for (std::string word; words >> word && word != label;) {
  }
  words >> figure;
  return figure;
}

Exit run(const Command& command, std::string_view input) {
  Process process(command);
  // It may have ended already, which its status will show.
  send(process.socket().descriptor(), input.data(), input.size(), 0);
  return process.finish();
}

SerfProcess::SerfProcess(Heap& heap, const Command& command) : Process(command), heap_(heap) {
  Noun tag;
  Noun versions;
  Noun event;
  Noun mug;
  if (!unpack(reply(), tag, versions, event, mug) || !tag.is("ripe"_tas)) {
    throw Error("the serf did not start with %ripe");
  }
  ripe_event_ = event.value();
  ripe_mug_ = mug.value();
}

void SerfProcess::send(std::initializer_list<Noun> writs) {
  std::string frames;
  for (const Noun writ : writs) append_frame(frames, writ);
  socket().write(frames);
}

Noun SerfProcess::receive() {
  const std::optional<std::string_view> frame = reader_.wait_for_next(socket());
  if (frame) return cue(heap_, *frame);
  const Exit exit = finish();
  throw Error("the serf ended with status " + std::to_string(exit.status) + "\n" + exit.errors);
}

Noun SerfProcess::reply() {
  for (;;) {
    const Noun plea = receive();
    if (!plea.head().is("slog"_tas) && !plea.head().is("flog"_tas)) return plea;
  }
}

Noun SerfProcess::ask(Noun writ) {
  send({writ});
  return reply();
}

}  // namespace fief::test
