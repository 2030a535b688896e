// A pier of Vere's, open for reading. Nothing in it is changed, not even a lock file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "common/file.hpp"
#include "king/vere/database.hpp"

namespace fief::vere {

class SourcePier {
 public:
  // Throws Error if Vere is running it, or its log is damaged. Vere cannot start it meanwhile.
  explicit SourcePier(std::filesystem::path path);

  // The bytes of its number.
  [[nodiscard]] const std::string& ship() const { return ship_; }
  [[nodiscard]] bool is_fake() const { return is_fake_; }

  // The log has every event between these. If it has none, the first is one past the last.
  [[nodiscard]] uint64_t first_event() const { return first_event_; }
  [[nodiscard]] uint64_t last_event() const { return last_event_; }
  // Visits the events from `first` on, until `visit` gives false.
  void for_each_event(uint64_t first, const std::function<bool(const Event&)>& visit) const;

  // The events of the rocks that the log goes on from, in order.
  [[nodiscard]] std::vector<uint64_t> rocks() const;

 private:
  struct Epoch {
    uint64_t base;  // The event before its first.
    std::filesystem::path directory;
  };

  void lock();
  void find_epochs();
  void read_identity();
  void survey_events();

  std::filesystem::path path_;
  File lock_;
  std::vector<Epoch> epochs_;
  std::string ship_;
  bool is_fake_ = false;
  uint64_t first_event_ = 1;
  uint64_t last_event_ = 0;
};

}  // namespace fief::vere
