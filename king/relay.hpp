// A console that also lets the drivers hear what the kernel prints.
#pragma once

#include <span>

#include "king/console.hpp"
#include "king/drivers/driver.hpp"

namespace fief {

class Relay final : public Console {
 public:
  Relay(Console& console, std::span<Driver* const> drivers)
      : console_(console), drivers_(drivers) {}

  void slog(uint32_t priority, Noun tank) override {
    console_.slog(priority, tank);
    for (Driver* driver : drivers_) driver->hear_slog(priority, tank);
  }
  void trace(std::string_view source, Noun goof) override {
    console_.trace(source, goof);
    for (Driver* driver : drivers_) driver->hear_trace(goof);
  }
  void notice(std::string_view line) override { console_.notice(line); }
  void progress(std::string_view line) override { console_.progress(line); }
  void busy(std::string_view cause) override { console_.busy(cause); }
  void idle() override { console_.idle(); }

 private:
  Console& console_;
  std::span<Driver* const> drivers_;
};

}  // namespace fief
