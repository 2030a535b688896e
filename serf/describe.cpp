// `serf snapshot`: describes and checks a loom. It maps nothing, takes no lock and writes nothing,
// so a serf may be running on the same file.
#include <fcntl.h>
#include <fmt/core.h>

#include "common/command.hpp"
#include "common/protocol.hpp"
#include "serf/loom_format.hpp"

namespace fief {
namespace {

int describe(Arguments& arguments) {
  std::string directory;
  bool is_quick = false;
  arguments.required("DIR", &directory, "A serf's directory, such as PIER/.fief/serfs/fief");
  arguments.flag("--quick", is_quick,
                 "Check the roots and the extents' headers, but not the nouns");
  arguments.parse();

  const std::filesystem::path path = loom_path(directory);
  if (!std::filesystem::exists(path)) {
    throw Error(
        fmt::format("there is no snapshot at {}; is that a serf's directory?", path.string()));
  }
  try {
    const LoomIndex index = read_index_strictly(File(path, O_RDONLY), is_quick ? 0 : UINT64_MAX);
    const LoomRoot& root = index.root;
    fmt::print("format: {}\nevent: {}\nmug: {:#x}\nbytes: {}\nextents: {}\nchecked: {}\n",
               root.version, root.snapshot.event, root.snapshot.mug, root.end.length,
               index.extents.size(), is_quick ? "headers" : "all");
    return EXIT_SUCCESS;
  } catch (const UnusableLoom& error) {
    fmt::print(stderr, "{}; delete it, and the next start rebuilds it from the log\n",
               error.what());
    return unusable_snapshot_status;
  }
}

const Command snapshot{"snapshot", "Describe a snapshot and verify its checksums", describe};

}  // namespace
}  // namespace fief
