#include "king/tools/profile_driver.hpp"

#include "common/error.hpp"
#include "king/console.hpp"
#include "king/tools/numbered_file.hpp"
#include "king/tools/profile.hpp"

namespace fief {
namespace {

class ProfileDriver final : public Driver {
 public:
  ProfileDriver(const Surroundings& around, bool profiles_whole_run)
      : around_(around), saves_at_exit_(profiles_whole_run) {}

  void start(Ship& ship) override {
    ship_ = &ship;
    if (!saves_at_exit_) return;
    begin(around_.heap.atom(usual_sample_rate), [this](Noun answer) {
      if (answer.is_zero()) around_.console.notice("profile: -P needs Fief's own serf");
    });
  }

  bool apply(const Effect& /*effect*/) override { return false; }

  bool serve(Noun tag, Noun body, const Ship::OnAnswer& reply) override {
    Noun verb, argument;
    if (!tag.is("profile"_tas) || !unpack(body, verb, argument)) return false;
    const auto answer = [this, reply](Noun noun) { reply(around_.heap.tuple("profile", noun)); };
    if (verb.is("stop"_tas)) {
      end(answer);
    } else if (!verb.is("start"_tas)) {
      return false;
    } else if (is_on_) {
      answer("running"_tas);
    } else {
      begin(argument, answer);
    }
    return true;
  }

  void stop() override {
    if (saves_at_exit_) end([this](Noun report) { save(report); });
  }

  [[nodiscard]] bool needs_serf() const override { return is_on_; }

 private:
  void begin(Noun rate, const Ship::OnAnswer& on_answer) {
    is_on_ = true;
    ship_->quiz("profile"_tas, around_.heap.tuple("start", rate), [this, on_answer](Noun answer) {
      if (answer.is_zero()) is_on_ = false;
      on_answer(answer);
    });
  }

  void end(const Ship::OnAnswer& on_report) {
    is_on_ = saves_at_exit_ = false;
    ship_->quiz("profile"_tas, around_.heap.tuple("stop", 0), on_report);
  }

  // The last snapshot comes after this, so a failure here must not end the king.
  void save(Noun report) const try {
    if (report.is_zero()) return;
    const std::filesystem::path path = next_numbered_file(around_.pier, "profile");
    write_flame_graph(read_profile(report), path);
    around_.console.notice("profile: wrote " + path.string());
  } catch (const Error& error) {
    around_.console.notice(std::string("profile: ") + error.what());
  }

  Surroundings around_;
  bool saves_at_exit_;
  bool is_on_ = false;
  Ship* ship_ = nullptr;
};

}  // namespace

void ProfileOptions::declare(Arguments& arguments) {
  arguments.flag("-P,--profile", profiles_whole_run,
                 "Profile the run, and write a flame graph to PIER/.urb/put/profile");
}

std::unique_ptr<Driver> make_profile_driver(const Surroundings& around,
                                            const ProfileOptions& options) {
  return std::make_unique<ProfileDriver>(around, options.profiles_whole_run);
}

}  // namespace fief
