#include "king/drivers/system.hpp"

#include "king/boot.hpp"

namespace fief {
namespace {

class SystemDriver final : public Driver {
 public:
  SystemDriver(Heap& heap, Console& console, bool is_verbose)
      : heap_(heap), console_(console), is_verbose_(is_verbose) {}

  void start(Ship& ship) override {
    ship_ = &ship;
    ship.plan(entropy_ovum(heap_), {});
    ship.plan(verbosity_ovum(heap_, is_verbose_), {});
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
  Ship* ship_ = nullptr;
};

}  // namespace

std::unique_ptr<Driver> make_system_driver(Heap& heap, Console& console, bool is_verbose) {
  return std::make_unique<SystemDriver>(heap, console, is_verbose);
}

}  // namespace fief
