#include "king/drivers/system.hpp"

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/jam.hpp"
#include "king/boot.hpp"
#include "king/console.hpp"
#include "king/daemon.hpp"

namespace fief {
namespace {

class SystemDriver final : public Driver {
 public:
  SystemDriver(const Surroundings& around, std::optional<Root> injected)
      : heap_(around.heap),
        console_(around.console),
        is_verbose_(around.is_verbose),
        injected_(std::move(injected)) {}

  void start(Ship& ship) override {
    ship_ = &ship;
    ship.plan(entropy_ovum(heap_), {});
    ship.plan(verbosity_ovum(heap_, is_verbose_), {});
  }

  void stop() override { notify_service_manager("STOPPING=1"); }

  void go_live() override {
    notify_service_manager("READY=1");
    if (!injected_) return;
    ship_->plan(**injected_, [this](std::optional<Noun> goofs) {
      if (goofs) console_.trace_all("inject", *goofs);
      console_.notice(goofs ? "the injected event failed" : "the injected event has run");
    });
    injected_.reset();
  }

  bool apply(const Effect& effect) override {
    if (effect.tag.is("exit"_tas)) {
      console_.notice("<<<goodbye>>>");
      ship_->shut_down(0);
    } else if (effect.tag.is("vega"_tas)) {
      console_.notice("<<<reset>>>");
    } else if (effect.tag.is("trim"_tas)) {
      ship_->plan(arvo_ovum(heap_, heap_.cell(effect.tag, effect.data)), {});
    } else {
      return effect.tag.is("wend"_tas) || effect.tag.is("mass"_tas);
    }
    return true;
  }

 private:
  Heap& heap_;
  Console& console_;
  bool is_verbose_;
  std::optional<Root> injected_;
  Ship* ship_ = nullptr;
};

}  // namespace

std::optional<Root> read_injected_ovum(Heap& heap, const std::string& file) {
  if (file.empty()) return std::nullopt;
  const auto ovum = try_cue(heap, read_file(file));
  if (Noun wire, tag, data;
      !ovum || !unpack(*ovum, wire, tag, data) || wire.is_atom() || !to_items(wire)) {
    throw Error(file + " does not hold the jam of an event, [[vane wire] card]");
  }
  return Root(heap, *ovum);
}

std::unique_ptr<Driver> make_system_driver(const Surroundings& around,
                                           std::optional<Root> injected) {
  return std::make_unique<SystemDriver>(around, std::move(injected));
}

}  // namespace fief
