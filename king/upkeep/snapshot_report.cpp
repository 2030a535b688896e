#include "king/upkeep/snapshot_report.hpp"

#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <sstream>

#include "king/descriptors.hpp"
#include "king/serf_process.hpp"

namespace fief {

SnapshotReport examine_snapshot(const std::filesystem::path& serf_directory, bool is_quick) {
  if (!exists(loom_path(serf_directory))) return {};
  const std::filesystem::path serf = own_serf();
  const std::array<const char*, 5> words{serf.c_str(), "snapshot", serf_directory.c_str(),
                                         is_quick ? "--quick" : nullptr, nullptr};
  Pipe output;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_adddup2(&actions, output.write_end.descriptor(), stream);
  }
  pid_t child = 0;
  errno =
      posix_spawn(&child, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (errno != 0) throw_system_error("cannot start " + serf.string());
  output.write_end = {};
  const std::string text = output.read_end.read_to_end();
  int status = 0;
  waitpid(child, &status, 0);
  if (status != 0)
    return {.damage = text.empty() ? "the serf died reading it" : text.substr(0, text.find('\n'))};

  SnapshotReport report;
  std::istringstream facts(text);
  for (std::string name; facts >> name;) {
    if (name == "event:") facts >> std::dec >> report.event;
    if (name == "mug:") facts >> std::hex >> report.mug;
  }
  return report;
}

}  // namespace fief
