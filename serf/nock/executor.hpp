// What a back end does for the runtime.
#pragma once

#include <functional>
#include <memory>

#include "serf/nock/ir.hpp"
#include "serf/nock/liveness.hpp"
#include "serf/nock/stack.hpp"

namespace fief {

class Runtime;

class Executor {
 public:
  enum class Frames : uint8_t {
    innermost_run,
    all,
    unscanned,  // All but those that have not resumed since the last such walk.
  };
  using FrameVisitor = std::function<void(const Site& site, Noun* frame)>;

  virtual ~Executor() = default;

  // Fills in the rest of `code`, and gives the entry for its unit.
  virtual const void* compile(const ir::Function& function, const ir::Liveness& liveness,
                              Code& code) = 0;
  // The entry for a unit that is not compiled.
  [[nodiscard]] virtual const void* lazy_entry() const = 0;

  // Gives the product, or `failed`. A service may call this again.
  virtual Noun run(Unit& unit, const Noun* arguments) = 0;
  // From a service: visits frames, innermost first.
  virtual void walk(Frames frames, const FrameVisitor& visit) = 0;
  // The last site up to a machine instruction, or null if that is not in compiled code.
  [[nodiscard]] virtual const Site* site_before(const void* /*instruction*/) const {
    return nullptr;
  }
  // Where the frames are.
  virtual Stack& stack() = 0;
};

std::unique_ptr<Executor> make_interpreter(Runtime& runtime);
std::unique_ptr<Executor> make_native_executor(Runtime& runtime);

}  // namespace fief
