// The x86-64 back end: owns the code, enters it, and walks its frames.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>

#include "common/error.hpp"
#include "common/mug.hpp"
#include "serf/nock/runtime.hpp"
#include "serf/nock/x64/emitter.hpp"
#include "serf/nock/x64/stubs.hpp"
#include "serf/nock/x64/traps.hpp"

namespace fief::x64 {
namespace {

// A trap takes microseconds, so a unit that keeps crashing that way is given checks instead.
constexpr uint32_t max_traps = 16;

class Native final : public Executor, private asmjit::ErrorHandler {
 public:
  explicit Native(Runtime& runtime) : runtime_(runtime), arena_(runtime.arena()) {
    if (runtime.options().write_perf_map) perf_map_.open(fmt::format("/tmp/perf-{}.map", getpid()));
    const Callbacks callbacks{this, runtime.heap().top_address(), serve, trap, link};
    const auto code = assemble([&](x86::Assembler& as) { offsets_ = emit_stubs(as, callbacks); });
    stubs_ = code.data();
    name(code, "nock stubs");

    Context& context = arena_.context();
    std::transform(offsets_.shared.begin(), offsets_.shared.end(), context.stubs.begin(),
                   [this](size_t offset) { return stubs_ + offset; });
    dispatch_miss_.entry = stubs_ + offsets_.link;
    context.dispatch_miss = &dispatch_miss_;
  }

  const void* compile(const ir::Function& function, const ir::Liveness& liveness,
                      Code& code) override {
    const bool traps_suffice = do_all_atoms_trap_ && code.unit->trap_count < max_traps;
    const auto bytes = assemble([&](x86::Assembler& as) {
      Emitter(as, function, liveness, code, arena_, traps_suffice).emit();
    });
    by_address_[bytes.data()] = &code;
    code.instructions = {bytes.data(), [this, bytes](const void*) {
                           by_address_.erase(bytes.data());
                           space_.remove(bytes.data(), bytes.size());
                         }};
    if (perf_map_.is_open()) name(bytes, runtime_.linker().name_of(*code.unit));
    return bytes.data();
  }

  [[nodiscard]] const void* lazy_entry() const override { return stubs_ + offsets_.link; }
  Stack& stack() override { return runtime_.machine_stack(); }

  Noun run(Unit& unit, const Noun* arguments) override {
    using Enter = Noun (*)(Context*, Unit*, const Noun*, Run*);
    const TrapScope scope(space_, stubs_ + offsets_.trap);
    Run current{nullptr, nullptr, nullptr, innermost_};
    innermost_ = &current;
    const Noun product = std::bit_cast<Enter>(stubs_ + offsets_.enter)(&arena_.context(), &unit,
                                                                       arguments, &current);
    innermost_ = current.outer;
    return product;
  }

  void walk(Frames frames, const FrameVisitor& visit) override {
    for (const Run* run = innermost_; run != nullptr; run = run->outer) {
      ReturnSlot slot = run->exit_slot;
      for (const Site* site = run->site;;) {
        visit(*site, reinterpret_cast<Noun*>(slot + 1));
        slot += 1 + site->code->frame_size;
        if (slot == run->entry_slot) break;
        const bool is_scanned = **slot != marker_opcode;
        site = &site_at(is_scanned ? *slot - marker_size : *slot);
        if (frames != Frames::unscanned) continue;
        if (is_scanned) break;
        *slot += marker_size;
      }
      if (frames == Frames::innermost_run) return;
    }
  }

  [[nodiscard]] const Site* site_before(const void* instruction) const override {
    const auto* address = static_cast<const std::byte*>(instruction);
    const auto next = by_address_.upper_bound(address);
    if (!space_.contains(address) || next == by_address_.begin()) return nullptr;
    const auto& [start, code] = *std::prev(next);
    return &std::upper_bound(
        code->sites.begin(), code->sites.end(), address - start,
        [](ptrdiff_t offset, const Site& site) { return offset < site.offset; })[-1];
  }

 private:
  void handleError(asmjit::Error, const char* message, asmjit::BaseEmitter*) override {
    broken_invariant(message);
  }

  template <typename Write>
  std::span<const std::byte> assemble(Write write) {
    holder_.reset();
    holder_.init(asmjit::Environment::host());
    holder_.setErrorHandler(this);
    holder_.attach(&assembler_);
    write(assembler_);
    const auto bytes = std::as_bytes(std::span(assembler_.bufferData(), assembler_.offset()));
    return {space_.add(bytes), bytes.size()};
  }

  void name(std::span<const std::byte> code, std::string_view text) {
    perf_map_ << fmt::format("{:x} {:x} {}\n", reinterpret_cast<uintptr_t>(code.data()),
                             code.size(), text)
              << std::flush;
  }

  [[nodiscard]] const Site& site_at(const uint8_t* marker) const {
    uint32_t offset = 0;
    std::memcpy(&offset, marker + 1, sizeof offset);
    return *arena_.at<Site>(offset);
  }

  Served serve_at(const Site& site, ReturnSlot exit_slot) {
    Run& run = *innermost_;
    run.exit_slot = exit_slot;
    run.site = &site;
    const Noun result = runtime_.serve(site, reinterpret_cast<Noun*>(exit_slot + 1));
    if (result.is(failed)) runtime_.unwind();
    return {result, run.entry_slot};
  }

  static Served serve(void* owner, ReturnSlot exit_slot) noexcept {
    auto& self = *static_cast<Native*>(owner);
    return self.serve_at(self.site_at(*exit_slot), exit_slot);
  }

  static Served trap(void* owner, ReturnSlot exit_slot) noexcept {
    auto& self = *static_cast<Native*>(owner);
    const Site* site = self.site_before(*exit_slot);
    ensure(site != nullptr && site->service == Service::crash, "native code faulted");
    Unit& unit = *site->code->unit;
    if (++unit.trap_count == max_traps) self.runtime_.linker().discard_code(unit);
    return self.serve_at(*site, exit_slot);
  }

  static Unit* link(void* owner, Unit* unit, Noun key, uint64_t wanted, Noun* arguments) noexcept {
    auto& self = *static_cast<Native*>(owner);
    Linker& linker = self.runtime_.linker();
    if (unit == &self.dispatch_miss_) {
      unit = linker.resolve(*self.arena_.at<Selector>(wanted >> 32), key, arguments);
    }
    if (unit->code == nullptr) linker.compile(*unit);
    return unit;
  }

  Runtime& runtime_;
  Arena& arena_;
  const bool do_all_atoms_trap_ = do_all_atoms_trap();
  CodeSpace space_;
  asmjit::CodeHolder holder_;
  x86::Assembler assembler_;
  std::map<const std::byte*, const Code*> by_address_;
  std::ofstream perf_map_;
  const std::byte* stubs_ = nullptr;
  StubOffsets offsets_{};
  Unit dispatch_miss_;
  Run* innermost_ = nullptr;
};

}  // namespace
}  // namespace fief::x64

std::unique_ptr<fief::Executor> fief::make_native_executor(Runtime& runtime) {
  return std::make_unique<x64::Native>(runtime);
}
