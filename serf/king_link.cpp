#include "serf/king_link.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "common/error.hpp"

namespace fief {
namespace {

// About the time of one sync of the king's log, which can start only once it has a reply.
constexpr std::chrono::microseconds max_hold{200};
// More than this is sent at once, and its room given back.
constexpr size_t max_held_bytes = size_t{1} << 20;

KingLink* the_link = nullptr;

File take_over(int descriptor, int replacement, const char* name) {
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
  // A king with an event loop may have made both ends non-blocking.
  if (moved < 0 || fcntl(moved, F_SETFL, 0) < 0 || dup2(replacement, descriptor) < 0)
    throw_system_error(name);
  return File::adopt(moved, name);
}

}  // namespace

KingLink::KingLink()
    : input_(take_over(STDIN_FILENO, File("/dev/null", O_RDONLY).descriptor(), "the writs")),
      output_(take_over(STDOUT_FILENO, STDERR_FILENO, "the pleas")),
      timer_(CLOCK_MONOTONIC, SIGALRM) {
  the_link = this;
  handle_signal(SIGPIPE, SIG_IGN);
  handle_signal(SIGALRM, on_timer);
}

KingLink::~KingLink() {
  handle_signal(SIGALRM, SIG_IGN);
  if (!is_in_use_) write_held();  // Or else the last frame was never finished.
}

bool KingLink::wait(std::chrono::milliseconds patience) {
  if (reader_.has_bytes()) return true;
  reader_.room();  // This frees what a large writ took.
  pollfd input{input_.descriptor(), POLLIN, 0};
  return TEMP_FAILURE_RETRY(poll(&input, 1, static_cast<int>(patience.count()))) != 0;
}

std::optional<std::string_view> KingLink::receive() {
  if (const std::optional<std::string_view> writ = reader_.next()) return writ;
  flush();
  return reader_.wait_for_next(input_);
}

void KingLink::reply(Noun plea) {
  hold(plea);
  if (reader_.has_bytes()) {
    flush_soon();
  } else {
    flush();
  }
}

void KingLink::hold(Noun plea) {
  is_in_use_ = true;
  append_frame(held_, plea);
  if (held_.size() > max_held_bytes) {
    write_held();
    held_.shrink_to_fit();
  }
  is_in_use_ = false;
}

void KingLink::notify(Noun plea) {
  hold(plea);
  flush_soon();
}

void KingLink::flush_soon() {
  if (is_timer_set_ || held_.empty()) return;
  is_timer_set_ = true;
  timer_.set(max_hold);
}

void KingLink::flush() {
  is_in_use_ = true;
  write_held();
  is_in_use_ = false;
}

// If this finds the pleas in use, whoever is using them goes on to `flush` or `flush_soon`.
void KingLink::on_timer(int /*signal*/) {
  const int saved_errno = errno;
  the_link->is_timer_set_ = false;
  if (!the_link->is_in_use_) the_link->write_held();
  errno = saved_errno;
}

// Safe in a signal handler. If the king has gone, there is nobody to compute for or to tell.
void KingLink::write_held() {
  for (std::string_view rest = held_; !rest.empty();) {
    const ssize_t count = write(output_.descriptor(), rest.data(), rest.size());
    if (count < 0) _exit(EXIT_FAILURE);
    rest.remove_prefix(count);
  }
  held_.clear();
}

}  // namespace fief
