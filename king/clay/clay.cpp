#include "king/clay/clay.hpp"

#include <map>
#include <utility>

#include "common/error.hpp"
#include "king/boot.hpp"
#include "king/clay/mount.hpp"
#include "king/console.hpp"

namespace fief {
namespace {

class ClayDriver final : public Driver {
 public:
  explicit ClayDriver(const Surroundings& around) : around_(around), heap_(around.heap) {}

  void start(Ship& ship) override {
    ship_ = &ship;
    ship.plan(heap_.tuple(heap_.tuple("c", "boat", 0), "boat", 0), {});
  }

  // Clay answers on the wire of the last commit, which any client of the control socket may have
  // made. So effects are known by their tags.
  bool apply(const Effect& effect) override {
    if (effect.tag.is("ergo"_tas) && effect.data.is_cell()) {
      attempt([&] { open(effect.data.head())->mount.update(effect.data.tail()); });
    } else if (effect.tag.is("dirk"_tas)) {
      attempt([&] { commit(open(effect.data)); });
    } else if (effect.tag.is("ogre"_tas)) {
      attempt([&] { unmount(open(effect.data)); });
    } else if (effect.tag.is("hill"_tas)) {
      attempt([&] { Mount::forget_others(around_, effect.data); });
    } else {
      return false;
    }
    return true;
  }

 private:
  struct Desk {
    Desk(const Surroundings& around, Noun knot) : mount(around, knot), name(*to_text(knot)) {}

    Mount mount;
    std::string name;
    bool is_committing = false;
    bool has_commit_waiting = false;
  };

  // Trouble with a desk's files is no reason to stop the ship.
  void attempt(const std::function<void()>& work) const {
    try {
      work();
    } catch (const Error& error) {
      around_.console.notice(std::string("clay: cannot sync a mount: ") + error.what());
    }
  }

  std::shared_ptr<Desk> open(Noun name) {
    const auto found = name.is_atom() ? desks_.find(*to_text(name)) : desks_.end();
    if (found != desks_.end()) return found->second;
    auto desk = std::make_shared<Desk>(around_, name);
    return desks_[desk->name] = desk;
  }

  void unmount(const std::shared_ptr<Desk>& desk) {
    desks_.erase(desk->name);
    desk->mount.remove();
  }

  void commit(const std::shared_ptr<Desk>& desk) {
    desk->has_commit_waiting = desk->is_committing;
    if (desk->is_committing) return;
    const Noun is_whole = Noun::loobean(false);
    const Noun card = heap_.tuple("into", desk->name, is_whole, desk->mount.offer());
    desk->is_committing = true;
    const std::weak_ptr<Desk> later = desk;
    ship_->plan(heap_.cell(heap_.tuple("c", "sync", instance_, 0), card),
                [this, later](std::optional<Noun> goofs) {
                  if (goofs) return around_.console.trace_all("clay", *goofs);
                  if (const auto still = later.lock()) still->mount.expect_echo();
                });
    // Requests are answered in order, so an empty one marks the end of the event's effects.
    ship_->peek(heap_.tuple(0, 0), [this, later](Noun /*answer*/) {
      if (const auto still = later.lock()) attempt([&] { finish_commit(still); });
    });
  }

  void finish_commit(const std::shared_ptr<Desk>& desk) {
    desk->is_committing = false;
    desk->mount.close_offer();
    if (desk->has_commit_waiting) commit(desk);
  }

  const Surroundings& around_;
  Heap& heap_;
  std::string instance_ = instance_knot();
  Ship* ship_ = nullptr;
  std::map<std::string, std::shared_ptr<Desk>> desks_;
};

}  // namespace

std::unique_ptr<Driver> make_clay_driver(const Surroundings& around) {
  return std::make_unique<ClayDriver>(around);
}

}  // namespace fief
