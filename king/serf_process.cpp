#include "king/serf_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>
#include <vector>

#include "common/error.hpp"
#include "king/descriptors.hpp"
#include "king/process_usage.hpp"

namespace fief {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_line_bytes = 4096;
constexpr int stall_seconds = 10;

// The serf inherits this lock, so the next one cannot start while a killed one is still dying.
File lock_out_other_serfs(const std::filesystem::path& directory) {
  File lock(directory, O_RDONLY | O_DIRECTORY);
  if (!lock.try_lock(10s)) throw Error("an earlier serf is still using " + directory.string());
  return lock;
}

// Has the system kill a process group when the pipe's other end closes.
void kill_at_hang_up(const File& pipe, pid_t group) {
  if (fcntl(pipe.descriptor(), F_SETOWN, -group) != 0 ||
      fcntl(pipe.descriptor(), F_SETSIG, SIGKILL) != 0 ||
      fcntl(pipe.descriptor(), F_SETFL, O_ASYNC) != 0) {
    throw_system_error("cannot tie the serf to the king");
  }
}

}  // namespace

std::filesystem::path own_king() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::filesystem::path own_serf() { return own_king().replace_filename("serf"); }

void report_bad_plea() {
  throw Error("the serf sent a message that the protocol does not allow; the log is unharmed");
}

std::string SerfExit::describe() const {
  if (!offence.empty()) return offence;
  return signal != 0 ? fmt::format("was killed ({})", strsignal(signal))
                     : fmt::format("exited with status {}", status);
}

SerfProcess::SerfProcess(Loop& loop, const std::filesystem::path& executable,
                         const SerfArguments& arguments, Callbacks callbacks)
    : callbacks_(std::move(callbacks)) {
  create_directories_durably(arguments.directory);
  const File lock = lock_out_other_serfs(arguments.directory.parent_path());
  Pipe writs, pleas, errors, lifeline;
  writs_.emplace(loop, copy_descriptor(writs.write_end), Stream::Callbacks{});
  pleas_.emplace(loop, copy_descriptor(pleas.read_end),
                 Stream::Callbacks{[this](std::string_view bytes) { on_pleas(bytes); },
                                   [this](int /*status*/) { pleas_.reset(); }});
  errors_.emplace(loop, copy_descriptor(errors.read_end),
                  Stream::Callbacks{[this](std::string_view bytes) { on_errors(bytes); },
                                    [this](int /*status*/) {
                                      on_errors("\n");
                                      errors_.reset();
                                    }});
  pleas_->set_reading(true);
  errors_->set_reading(true);
  lifeline_ = std::move(lifeline.write_end);

  std::vector<uv_stdio_container_t> inherited;
  for (const File* file : std::initializer_list<const File*>{
           &writs.read_end, &pleas.write_end, &errors.write_end, &lifeline.read_end, &lock}) {
    inherited.push_back({UV_INHERIT_FD, {.fd = file->descriptor()}});
  }
  std::vector<std::string> words = arguments.words();
  words.insert(words.begin(), executable);
  std::vector<char*> word_pointers(words.size() + 1);
  std::ranges::transform(words, word_pointers.begin(), [](auto& word) { return word.data(); });

  uv_process_options_t options{};
  options.file = executable.c_str();
  options.args = word_pointers.data();
  options.flags = UV_PROCESS_DETACHED;
  options.stdio = inherited.data();
  options.stdio_count = static_cast<int>(inherited.size());
  options.exit_cb = [](uv_process_t* raw, int64_t status, int signal) {
    decltype(process_)::value_type::enter(raw, [&](SerfProcess* self) {
      self->exit_ = {status, signal, self->offence_};
      self->lifeline_ = {};  // Anything that it started would hold the pipes open.
    });
  };
  process_.emplace(this);
  check_uv(uv_spawn(loop.get(), process_->raw(), &options),
           "cannot start the serf " + executable.string());
  kill_at_hang_up(lifeline.read_end, process_->raw()->pid);
}

SerfProcess::~SerfProcess() {
  if (exit_) return;
  uv_process_kill(process_->raw(), SIGKILL);
  while (waitpid(process_->raw()->pid, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void SerfProcess::interrupt() {
  if (!exit_) uv_process_kill(process_->raw(), SIGINT);
}

void SerfProcess::kill(std::string offence) {
  offence_ = std::move(offence);
  if (!exit_) uv_process_kill(process_->raw(), SIGKILL);
}

// An event may take any time, but a serf that is working on one uses the processor or the disk.
// The whole group counts, as the executable may be a wrapper.
void SerfProcess::check_for_stall() {
  const auto ticks = std::exchange(has_spoken_, false) ? std::nullopt : resting_ticks(id());
  const bool has_rested = std::exchange(resting_ticks_, ticks) == ticks && ticks;
  resting_seconds_ = has_rested ? resting_seconds_ + 1 : 0;
  if (resting_seconds_ == stall_seconds) {
    kill(fmt::format("stalled: it did nothing for {} seconds", stall_seconds));
  }
}

std::optional<SerfExit> SerfProcess::exit() const {
  return pleas_ || errors_ ? std::nullopt : exit_;
}

void SerfProcess::on_pleas(std::string_view bytes) {
  const auto next_frame = [this] {
    try {
      return frames_.next();
    } catch (const Error& error) {
      throw Error(fmt::format("the serf does not speak the protocol: {}", error.what()));
    }
  };
  has_spoken_ = true;
  frames_.feed(bytes);
  while (const auto frame = next_frame()) callbacks_.on_plea(*frame);
}

void SerfProcess::on_errors(std::string_view bytes) {
  for (const char byte : bytes) {
    const bool ends_line = byte == '\n' || byte == '\r';
    if (!ends_line) line_ += byte;
    if (ends_line ? !line_.empty() : line_.size() == max_line_bytes) {
      callbacks_.on_text(line_);
      line_.clear();
    }
  }
}

}  // namespace fief
