// A mounted desk: the folder PIER/NAME, and an index of what Clay has of it.
//
// The index holds a hash for each file: that of its contents when the folder and Clay last agreed.
// A file that differs from its hash, or has none, is somebody's work. A commit sends just those,
// and nothing here overwrites or removes one. Files are durable before the index that names them.
//
// Clay may take a %into event and commit nothing, as when a desk waits for a newer kernel. So a
// commit counts only if the same event echoes one of its files.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "king/clay/scan.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

class Mount {
 public:
  // Throws Error if `name` cannot be a folder's.
  Mount(const Surroundings& around, Noun name);

  // Makes the changes of an %ergo effect.
  void update(Noun changes);

  // A commit goes through these in turn. `offer` gives the changes for its event, and the other two
  // come before and after that event's effects. A failed event has only the last.
  Noun offer();
  void expect_echo() { expects_echo_ = true; }
  void close_offer();

  // Removes the index, and all the files that Clay has too.
  void remove();

  // Removes the indexes of all mounts but these.
  static void forget_others(const Surroundings& around, Noun names);

 private:
  // Nothing stands for a file that is absent.
  using Hash = std::optional<uint64_t>;

  void load();
  void save();
  [[nodiscard]] Hash agreed_hash(const std::string& file) const;
  void agree(const std::string& file, Hash hash);
  [[nodiscard]] bool is_unchanged(const std::string& file, Stamp stamp) const;
  void update_file(const std::string& file, const std::optional<std::string>& contents);
  void say(const std::string& text) const;

  const Surroundings& around_;
  std::string knot_;
  std::string folder_name_;
  Enclosure pier_;
  std::map<std::string, uint64_t> index_;  // Here and below, files are named from the pier.
  std::map<std::string, Hash> offered_;
  std::map<std::string, std::pair<Stamp, Hash>> last_read_;  // Saves reading most files again.
  bool expects_echo_ = false;
  std::map<std::string, std::string> last_skipped_;
};

}  // namespace fief
